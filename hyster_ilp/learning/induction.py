"""From tasks to one rule file, with the score that clingo gets from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from threadpoolctl import threadpool_limits

from hyster_ilp.base.errors import counted
from hyster_ilp.engine.detection import Engine
from hyster_ilp.learning.bias.modes import Modes
from hyster_ilp.learning.direction import with_direction
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.learner import Learner
from hyster_ilp.learning.problem import Parts
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing import Names, write_hypothesis
from hyster_ilp.logic.assumptions import Assumption, Assumptions, provenance
from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.program import Program, as_source, depended_on
from hyster_ilp.logic.rule_file import parse_rule_file
from hyster_ilp.logic.terms import Fn, subterms
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS, attribute_columns, built_in, physics
from hyster_ilp.scoring.matching import Score


@dataclass(frozen=True)
class Learned:
    logic: str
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
    with threadpool_limits(1, "blas"):  # on matrices this small, threads only wait for each other
        problems = [with_direction(task, modes, parts) for task in tasks]
        hypotheses = {problem.task.event: learner.induce(problem) for problem in problems}
    tasks = [problem.task for problem in problems]
    del problems

    names = Names(_names_in_use(tasks, hypotheses))
    logic = [write_hypothesis(task, hypotheses[task.event], names) for task in tasks]
    preamble = _preamble(tasks, hypotheses.values())
    rules = merge([parse_rule_file("\n".join([preamble, *logic]), "the learned rules")], tasks[0].effects)

    detected = engine.detect(tasks[0].scenes, rules)
    scores = {task.event: task.score(detected) for task in tasks}
    sections = [
        _heading(task, learner, hypotheses[task.event], scores[task.event]) + text
        for task, text in zip(tasks, logic, strict=True)
    ]
    rules = rules.fitted_on(tasks[0].scenes)
    return Learned("\n".join([preamble, *sections]), rules, hypotheses, scores)


def _names_in_use(tasks: Sequence[Task], hypotheses: Mapping[str, Hypothesis]) -> set[str]:
    background = tasks[0].background
    conditions = [condition for found in hypotheses.values() for clause in found.clauses for condition in clause]
    terms = [term for rule in background.statements for term in rule.terms]
    terms += [term for condition in conditions for term in (condition.atom, condition.bound)]
    return {
        *(predicate.name for predicate in built_in() | background.defines),
        *(term.name for term in subterms(*terms) if isinstance(term, Fn)),
        *(task.name for task in tasks),
        *attribute_columns(tasks[0].scenes),
        *background.constants,
    }


def _preamble(tasks: Sequence[Task], hypotheses: Iterable[Hypothesis]) -> str:
    """What the rules assume, and as much of the background as they need."""
    first, background = tasks[0], tasks[0].background
    stated = []
    for task in tasks:
        if len(task.objects) == 2:
            stated.append(Assumption("symmetric", task.name, str(task.matching.symmetric).lower()))
        if task.name != task.event:
            stated.append(Assumption("name", task.name, task.event))

    # A rule about events or fluents may depend on any part of the background.
    atoms = [item.atom for found in hypotheses for clause in found.clauses for item in clause]
    wanted = {atom.signature for atom in atoms}
    wanted |= depended_on([rule for rule in background.statements if rule.defines & wanted], background.statements)
    everything = wanted & EVENT_CALCULUS or (
        wanted & background.defines and not all(rule.normal for rule in background.statements)
    )
    statements = [rule for rule in background.statements if everything or rule.defines & wanted]
    used = {predicate.name for predicate in wanted | depended_on(statements, physics())}
    used |= {found.repeats.rank.atom.name for found in hypotheses if found.repeats.rank}
    stated[:0] = [
        item for item in first.assumptions.fitted_to(first.scenes) if item.key != "scale" or item.subject in used
    ]
    parts = [Assumptions(stated).text()]
    if statements:
        parts.append("% ---- Background\n\n" + as_source(statements, background.constants, background.declared))
    return "\n".join(parts)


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
    return "".join(f"% {line}\n" for line in lines) + "\n"
