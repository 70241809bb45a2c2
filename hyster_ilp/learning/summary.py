"""What `learn` says before the logic: each rule in sentences, and what other sizes would have scored."""

from collections.abc import Iterator, Sequence

from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.quantities import Units
from hyster_ilp.explanation.sentences import sentences
from hyster_ilp.learning.hypothesis import Option
from hyster_ilp.learning.induction import Learned


def summary(learned: Learned) -> str:
    clauses = Clauses(learned.rules)
    said, lines = sentences(clauses, Units.of(clauses)), []
    for event, hypothesis in learned.hypotheses.items():
        checked = f", and {hypothesis.cross_validated.f1:.2f} cross-validated" if hypothesis.cross_validated else ""
        lines.append(f"{event}: F1 {learned.scores[event].f1:.2f} on its own labels{checked}.")
        lines += [f"  {text}" for text in dict.fromkeys(own.text for own in said if own.event == event)]
        lines += [*(_trade_off(hypothesis.options) if hypothesis.options[1:] else ()), ""]
    if any(hypothesis.options[1:] for hypothesis in learned.hypotheses.values()):
        lines += [
            "* marks the choice, in which the fit to all the labels counts too.",
            "Take another with learner.conditions=N, or learner.form=clauses or scorecard.",
            "",
        ]
    return "".join(f"{line}\n" for line in lines)


def _trade_off(options: Sequence[Option]) -> Iterator[str]:
    """A size that was found twice, with whole-recording measures and without, is shown at its best."""
    is_checked = all(option.cross_validated for option in options)

    def f1(option: Option) -> float:
        return (option.cross_validated if is_checked and option.cross_validated else option.fitted).f1

    best = {(own.form, own.size): own for own in sorted(options, key=lambda own: (own.is_chosen, f1(own)))}
    yield f"  Conditions against {'cross-validated F1' if is_checked else 'F1 on its own labels'}:"
    for form in sorted({form for form, _ in best}):
        shown = (own for _, own in sorted(best.items()) if own.form == form)
        yield (
            f"    {form:<10}" + "".join(f"{own.size:>4}: {f1(own):.2f}{' *'[own.is_chosen]}" for own in shown).rstrip()
        )
