"""The commands that answer questions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.cli.arguments import DEFAULT_RULES, Json, Rules, SceneName, TracksArgument, split_settings
from hyster_ilp.cli.console import incompleteness, percent, print_json, print_table
from hyster_ilp.io.suffixes import JSON, check_suffix

if TYPE_CHECKING:
    from hyster_ilp.domains.clevrer.questions.replies import Reply

_PROBLEMS_SHOWN = 8


def answer(
    tracks: TracksArgument,
    questions: Annotated[Path, Option(metavar="FILE", help="Questions in CLEVRER's JSON format.")],
    rules: Rules = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="The submission file to write.")] = None,
    as_json: Json = False,
) -> None:
    """Answer CLEVRER questions, and score those that come with answers."""
    from hyster_ilp.api.batch_answering import answer_in_files
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind

    check_suffix(out, JSON)
    sources, settings = split_settings(tracks, outputs=[out])
    replies, incomplete = answer_in_files(
        sources, questions, load_rules(rules or DEFAULT_RULES, settings), out, settings
    )
    unanswered = [reply for reply in replies if reply.problem]
    if as_json:
        accuracy = {
            kind: {"per_question": tally.per_question, "per_option": tally.per_option, **vars(tally)}
            for kind, tally in accuracy_by_kind(replies).items()
        }
        problems = [
            {"scene": reply.question.scene, "question_id": reply.question.id, "problem": reply.problem}
            for reply in unanswered
        ]
        assuming = [
            {"scene": reply.question.scene, "question_id": reply.question.id, "assumed": reply.assumed}
            for reply in replies
            if reply.assumed
        ]
        print_json({"accuracy": accuracy, "unanswered": problems, "assuming": assuming, **incompleteness(incomplete)})
    else:
        _report(unanswered)
        print_accuracy(replies)
        if count := sum(bool(reply.assumed) for reply in replies):
            print(f"\nSomething was assumed for {counted(count, 'answer')}. --json says what.")
        if out and not incomplete:
            print(f"\nWrote {out}.")
    if incomplete:
        raise incomplete


def ask(
    arguments: Annotated[
        list[str],
        Argument(metavar="TRACKS... QUESTION [KEY=VALUE]...", help="Tracks, the question, then any settings."),
    ],
    rules: Rules = None,
    scene: SceneName = None,
    choice: Annotated[list[str] | None, Option(metavar="TEXT", help="A choice to judge. May repeat.")] = None,
    why: Annotated[bool, Option("--why", help="Show the events, rules and causes behind the answer.")] = False,
    as_json: Json = False,
) -> None:
    """Answer one question about one scene."""
    from hyster_ilp.api import answering
    from hyster_ilp.api.loading import load_rules
    from hyster_ilp.api.reading import one_scene, read_tracks

    (*sources, question), settings = split_settings(arguments)
    if not sources:
        raise HysterError(
            'Give the tracks and then the question, as in: hyster ask sim_1.json "How many collisions happen?"'
        )
    rule_set = load_rules(rules or DEFAULT_RULES, settings)
    chosen = one_scene(read_tracks(sources, settings, rule_set).scenes, scene)
    reply = answering.ask(chosen, question, rule_set, choice or [], settings, why)
    if as_json:
        marks = reply.answer
        result = (
            {reply.question.choices[key]: mark for key, mark in marks.items()} if isinstance(marks, Mapping) else marks
        )
        grounds = {"assumed": reply.assumed, "simulated": reply.simulated, "chances": reply.chances}
        proof = {"why": reply.why.as_data()} if reply.why else {}
        print_json(
            {"scene": chosen.name, "question": question, "type": reply.kind, "answer": result, **grounds, **proof}
        )
    elif reply.why:
        print("\n".join([*answer_lines(reply), "", str(reply.why)]))
    else:
        print("\n".join([*answer_lines(reply), *(f"Assumed: {assumption}." for assumption in reply.assumed)]))


def answer_lines(reply: "Reply") -> list[str]:
    def hedged(event: str) -> str:
        chance = reply.chances.get(event, 0)
        return f"{event} (in {chance:.0%} of the simulations)" if 0 < chance < 1 else event

    if isinstance(reply.answer, Mapping):
        return [f"{mark:<7}  {hedged(reply.question.choices[key])}" for key, mark in reply.answer.items()]
    return [hedged(line) for line in (reply.answer or reply.problem).splitlines()]


def print_accuracy(replies: Sequence["Reply"]) -> None:
    from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind

    print_table(
        ["type", "questions", "unanswered", "per question", "per option"],
        (
            [kind, tally.questions, tally.unanswered, percent(tally.per_question), percent(tally.per_option)]
            for kind, tally in accuracy_by_kind(replies).items()
        ),
    )


def _report(unanswered: Sequence["Reply"]) -> None:
    places: dict[str, list[str]] = {}
    for reply in unanswered:
        places.setdefault(reply.problem, []).append(f"scene {reply.question.scene} question {reply.question.id}")
    commonest = sorted(places.items(), key=lambda item: -len(item[1]))
    for problem, where in commonest[:_PROBLEMS_SHOWN]:
        warn(f"No answer for {some(where, 2)}: {' '.join(problem.splitlines())}")
    if rest := sum(len(where) for _, where in commonest[_PROBLEMS_SHOWN:]):
        warn(f"No answer for {counted(rest, 'other question')}. --json lists them all.")
