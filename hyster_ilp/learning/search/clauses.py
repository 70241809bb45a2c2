"""The search for clauses: each is grown for the labels that are still missed, and then all are polished."""

from collections.abc import Sequence
from dataclasses import replace

from hyster_ilp.learning.decoding.decoders import Decoding
from hyster_ilp.learning.search.growing import grow
from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.learning.search.polishing import improved, polished, with_best_decoding, with_clause_polished
from hyster_ilp.learning.search.theory import Conjunction, Theory, cost_of

_COMMON = 0.15  # of the examples. Past this share of labels, one loose clause beats the first of several exact ones
_FEW_LABELS = 400  # with fewer, smoothing can lead the search to other columns, and not only to other bounds
_FEWER_ERRORS, _FAR_FEWER_ERRORS = 0.9, 1 / 3  # what hints, and what shows, that a boundary really is sharp


def search_clauses(objective: Objective) -> Theory:
    """The theory of the least cost that is found."""
    best = _cover(objective)
    if not objective.is_smoothed or objective.out_of_time:
        return best
    sharp = objective.sharp()
    if objective.examples.labels < _FEW_LABELS:
        return unless_far_worse(objective, best, _cover(sharp))
    # With so many labels smoothing moves only the bounds, so moving those back shows whether there is more to gain.
    rival = polished(sharp, best, swap=False)
    if objective.errors(rival) < _FEWER_ERRORS * objective.errors(best):
        rival = improved(sharp, rival)
    return unless_far_worse(objective, best, rival)


def unless_far_worse(objective: Objective, smoothed: Theory, sharp: Theory) -> Theory:
    """Smoothing guards against luck, but would blur a boundary that really is sharp."""
    return sharp if objective.errors(sharp) < _FAR_FEWER_ERRORS * objective.errors(smoothed) else smoothed


def _cover(objective: Objective) -> Theory:
    best = objective.costed(Theory((), objective.decoder.start))
    while len(best.clauses) < objective.settings.max_clauses and not (best.clauses and objective.out_of_time):
        if (longer := _with_further_clause(objective, best)).cost >= best.cost:
            break
        best = longer
    if labels_are_common(objective):
        best = min(best, improved(objective, most_precise(objective, range(len(objective.tables)))), key=cost_of)
    return best


def _with_further_clause(objective: Objective, theory: Theory) -> Theory:
    is_first = not theory.clauses
    grown = extended(objective, theory, range(len(objective.tables)))
    if is_first:
        grown = [with_best_decoding(objective, each) for each in grown]
    tuned = sorted(
        (polished(objective, each, swap=False) for each in _varied(grown)[: objective.settings.beam]), key=cost_of
    )
    # The first clause matters most, so more than one start is followed to its end.
    return min((improved(objective, each) for each in (tuned if is_first else tuned[:1])), key=cost_of, default=theory)


def extended(objective: Objective, theory: Theory, tables: Sequence[int]) -> list[Theory]:
    """The theory with each clause that the beam finds."""
    clauses: list[Conjunction] = [grown.clause for grown in grow(objective, theory, tables)]
    return [objective.costed(replace(theory, clauses=(*theory.clauses, clause))) for clause in clauses]


def labels_are_common(objective: Objective) -> bool:
    return bool(objective.examples.labels > _COMMON * objective.examples.weight.sum())


def most_precise(objective: Objective, tables: Sequence[int]) -> Theory:
    """Cover the labels with informative clauses that are made exact, and keep as many of those as is best."""
    steps, wary = [objective.costed(Theory((), Decoding()))], objective.wary()
    for _ in range(objective.settings.max_clauses):
        last = steps[-1]
        if objective.out_of_time or not (grown := list(grow(objective, last, tables))):
            break
        longer = wary.costed(replace(last, clauses=(*last.clauses, max(grown).clause)))
        steps += map(objective.costed, [longer, with_clause_polished(wary, longer, len(last.clauses), swap=True)])
    return min(steps, key=cost_of)


def _varied(theories: list[Theory]) -> list[Theory]:
    """The cheapest for each first condition of the new clause, and then the rest."""
    ranked = sorted(theories, key=cost_of)
    firsts = {(theory.clauses[-1].table, theory.clauses[-1].tests[0].column): theory for theory in reversed(ranked)}
    return list(dict.fromkeys([*sorted(firsts.values(), key=cost_of), *ranked]))
