"""From tasks to one rule file, with the score that its events get."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from hyster_ilp.base.errors import counted
from hyster_ilp.engine.detection import Engine
from hyster_ilp.learning.bias.modes import Modes
from hyster_ilp.learning.direction import with_direction
from hyster_ilp.learning.engines.external import External, pass_over
from hyster_ilp.learning.exclusion import in_order_of_precedence
from hyster_ilp.learning.fitting import warn_if_weak, with_unseen_alarms
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.learner import Learner
from hyster_ilp.learning.native import Native
from hyster_ilp.learning.problem import Parts
from hyster_ilp.learning.relations.agenda import Agenda, Helpers, Solved
from hyster_ilp.learning.relations.kinds import allowed_by
from hyster_ilp.learning.shared import Shared
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing.conditions import WHERE
from hyster_ilp.learning.writing.events import rules_for
from hyster_ilp.learning.writing.names import Names, names_in
from hyster_ilp.logic.assumptions import Assumption, Assumptions, provenance
from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.program import Program, as_source, depended_on
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, subterms
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS, attribute_columns, built_in
from hyster_ilp.scene.events import Events
from hyster_ilp.scoring.matching import Score


@dataclass(frozen=True)
class Learned:
    logic: str  # the rule file, without the list of the scenes that it was learned from
    rules: Program
    hypotheses: Mapping[str, Hypothesis]  # by event
    scores: Mapping[str, Score]  # on the scenes that it was learned from

    @property
    def text(self) -> str:
        """The rule file."""
        return self.logic + provenance(self.rules.assumptions.fitted_on)


def induce(
    tasks: Sequence[Task], modes: Modes | None, learner: Learner, engine: Engine, parts: Parts | None = None
) -> Learned:
    """The tasks differ only in their event."""
    solved = _solved(tasks, modes, learner, engine, parts)
    tasks, hypotheses = [task for task, _ in solved], {task.event: hypothesis for task, hypothesis in solved}
    given, (rules, stated, background, sections) = tasks[0].background, _assembled(tasks[0], solved)

    detected = engine.detect(tasks[0].scenes, rules)
    scores = {task.event: task.score(detected) for task in tasks}
    for event in hypotheses if isinstance(learner, Native) else ():
        hypotheses[event] = with_unseen_alarms(hypotheses[event], scores[event])
        warn_if_weak(event, hypotheses[event], scores[event])
    text = [stated.text()]
    if background:
        text.append(f"% ---- Background\n\n{as_source(background, given.constants, given.declared)}")
    for task, section in zip(tasks, sections, strict=True):
        text.append(_heading(task, learner, hypotheses[task.event], scores[task.event]))
        text.append(Assumptions(section.assumptions).text() + as_source(section.statements, section.constants, ()))
    return Learned("\n".join(text), rules, hypotheses, scores)


def _solved(
    tasks: Sequence[Task], modes: Modes | None, learner: Learner, engine: Engine, parts: Parts | None
) -> list[Solved]:
    """Each task, with its direction and what it yields to settled, in the order given."""
    shared, allowed, ordered = Shared(tasks), allowed_by(modes), in_order_of_precedence(tasks)
    if modes and not isinstance(learner, External):
        pass_over(modes.settings, f"the {learner.name} learner")

    def by_table(task: Task, learner: Learner) -> Solved:
        if isinstance(learner, External):
            return learner.solve(task, allowed.modes, parts)
        problem = with_direction(task, allowed.modes, parts, shared)
        shared.learned[task.event] = learner.induce(problem)
        return problem.task, shared.learned[task.event]

    def detect(solved: Sequence[Solved]) -> Events:
        return engine.detect(tasks[0].scenes, _assembled(tasks[0], solved, whole_background=True).rules)

    with threadpool_limits(1, "blas"):  # on matrices this small, threads only wait for each other
        if isinstance(learner, Native) and parts is None:
            found = Agenda(ordered, allowed, learner, Helpers(by_table, detect)).solve()
        else:
            found = {task.event: by_table(task, learner) for task in ordered}
    return [found[task.event] for task in tasks]


class _Assembled(NamedTuple):
    rules: Program
    stated: Assumptions
    background: list[Statement]
    sections: list[RuleFile]  # one for each event


def _assembled(setting: Task, solved: Sequence[Solved], whole_background: bool = False) -> _Assembled:
    """`setting` is any of the tasks, for the scenes and the background."""
    tasks, given = [task for task, _ in solved] or [setting], setting.background
    names = Names(_names_in_use(tasks, [hypothesis for _, hypothesis in solved]))
    sections = [rules_for(task, hypothesis, names) for task, hypothesis in solved]
    learned = [rule for section in sections for rule in section.statements]
    background = given.statements if whole_background else _needed(given, learned)
    measures = [stated for section in sections for stated in section.assumptions]
    stated = Assumptions(_assumptions(tasks, [*background, *learned]))
    constants = given.constants | {name: value for section in sections for name, value in section.constants.items()}
    file = RuleFile(WHERE, [*background, *learned], constants, [*stated, *measures], given.declared)
    return _Assembled(merge([file], setting.effects).fitted_on(setting.scenes), stated, background, sections)


def _names_in_use(tasks: Sequence[Task], hypotheses: Iterable[Hypothesis]) -> set[str]:
    background = tasks[0].background
    conditions = [condition for found in hypotheses for clause in found.clauses for condition in clause]
    terms = [term for condition in conditions for term in (condition.atom, condition.bound)]
    return {
        *(predicate.name for predicate in built_in() | background.defines),
        *(term.name for term in subterms(*terms) if isinstance(term, Fn)),
        *(task.name for task in tasks),
        *attribute_columns(tasks[0].scenes),
        *tasks[0].assumptions.measures_in(tasks[0].scenes),
        *names_in(background.statements),
        *background.constants,
    }


def _needed(background: RuleFile, learned: Sequence[Statement]) -> list[Statement]:
    """As much of the background as the learned rules rely on."""
    wanted = depended_on(learned, background.statements)
    # Any part of it may bear on an event or a fluent, and a choice or a constraint on anything.
    restricted = wanted & background.defines and any(rule.restricts for rule in background.statements)
    if wanted & EVENT_CALCULUS or restricted:
        return background.statements
    return [rule for rule in background.statements if rule.defines & wanted]


def _assumptions(tasks: Sequence[Task], statements: Sequence[Statement]) -> list[Assumption]:
    stated = tasks[0].assumptions_for(statements)
    for task in tasks:
        if len(task.objects) == 2:
            stated.append(Assumption("symmetric", task.name, str(task.matching.symmetric).lower()))
        if task.name != task.event:
            stated.append(Assumption("name", task.name, task.event))
    return [*Assumptions(stated).fitted_to(tasks[0].scenes)]


def _heading(task: Task, learner: Learner, hypothesis: Hypothesis, result: Score) -> str:
    how = "frame by frame" if task.lasting else f"within {task.tolerance:g} frames"
    if task.matching.symmetric:
        how += " and with each pair in either order"
    lines = [
        f"---- {task.name}",
        f"Learned by the {learner.name} learner from {counted(len(task.positives), 'label')} in "
        f"{counted(len(task.scenes), 'scene')}.",
        f"On those scenes, {how}: {result}.",
        *([f"Cross-validated: {hypothesis.cross_validated}."] if hypothesis.cross_validated else []),
        *hypothesis.remarks,
    ]
    return "".join(f"% {line}\n" for line in lines)
