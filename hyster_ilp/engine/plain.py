"""Rules as clingo runs them: unchanged, with Axioms 1 to 4, on a fact for each sample of what they read."""

from collections.abc import Iterator, Sequence

from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.joins.conditions import Lookup
from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.joins.evaluation import SCENE, all_scenes, codes_of, evaluate
from hyster_ilp.engine.joins.planning import plan
from hyster_ilp.engine.joins.unfolding import lookup_of
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.watching import WatchedLogic
from hyster_ilp.logic.completion import completed, with_definitions
from hyster_ilp.logic.operators import EARNS
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import as_relation, with_centres_apart
from hyster_ilp.logic.rule_file import background_file, background_text
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, Term, Var, is_ground, substituted, variables
from hyster_ilp.logic.vocabulary import SHARED, layout_of
from hyster_ilp.scene.scene import Scene

MAX_FACTS = 3_000_000  # about 1 GB in clingo
_TIME = Fn("time", (Var("T"),))


class PlainProgram:
    def __init__(self, rules: Program, stratum: Sequence[Statement] | None = None) -> None:
        """By default it has all the rules. A stratum has its own effects of events that last."""
        self._rules = rules
        statements = completed(rules) if stratum is None else with_definitions(rules, stratum)
        self._logic = WatchedLogic(rules, statements)
        self._patterns = fact_patterns(rules, statements)
        used = SHARED.union(rules.declared, [_TIME.signature], *(rule.uses for rule in statements))
        self._background = "\n".join(
            [
                "",
                background_text("event_calculus.lp"),
                *([background_text("durations.lp")] if rules.lasting and stratum is None else []),
                *(f"#defined {name}." for name in sorted(used)),
                "",
            ]
        )

    def text(self, scene: Scene, show: str = "#show happens/2.\n") -> str:
        """A program that stock clingo runs as it is."""
        return "\n".join([*self._logic.lines, self._rest(scene, show)])

    def solve(self, scene: Scene, show: str) -> list[Term]:
        return self._logic.solve(self._rest(scene, show), scene.name)

    def _rest(self, scene: Scene, show: str) -> str:
        database = Database(SceneFacts([scene], self._rules.assumptions))
        return f"{self._background}\n{''.join(scene_facts(database, self._patterns))}\n{show}"


def fact_patterns(rules: Program, statements: Sequence[Statement]) -> dict[Fn, Lookup]:
    """The scene's predicates that the statements read, with a variable for each object, time and value.

    Relations and body parts are too many to give them all. Of those, there are the ones that the statements name.
    """
    operators = background_file("operators.lp")
    own = SHARED.union([EARNS], rules.declared, operators.defines, operators.uses - {_TIME.signature})
    own = own.union(*(rule.defines for rule in (*statements, *rules.statements)))
    patterns = {}
    for atom in (_TIME, *(atom for rule in statements for atom in rules.resolved(rule).atoms)):
        if atom.signature in own:
            continue
        if asked := as_relation(atom):
            *objects, time = (Var(f"V{place}") for place in range(len(asked.objects) + 1))
            for option in asked.options:
                pattern = asked._replace(relation=Fn(option.relation), objects=tuple(objects), time=time).atom
                patterns[with_centres_apart(pattern)] = Lookup(atom.signature, tuple(objects), time, relation=option)
        elif layout := layout_of(atom.signature, rules.assumptions):
            named = enumerate(zip(layout, atom.args, strict=True))
            arguments = [arg if role == "c" and is_ground(arg) else Var(f"V{place}") for place, (role, arg) in named]
            patterns[Fn(atom.name, tuple(arguments))] = lookup_of(atom.signature, layout, arguments)
    return patterns


def scene_facts(database: Database, patterns: dict[Fn, Lookup]) -> Iterator[str]:
    """Every true instance of the patterns in the database's one scene, as text."""
    written = 0
    for pattern, lookup in patterns.items():
        for count, text in _facts_of(pattern, lookup, database):
            written += count
            if written > MAX_FACTS:
                raise HysterError(
                    f"Scene {database.facts.samples.scenes[0].name} needs more than {MAX_FACTS:,} facts, the limit for "
                    "rules that run in clingo. Split the scene, or rewrite the rules that `detect --json` lists."
                )
            yield text


def _facts_of(pattern: Fn, lookup: Lookup, database: Database) -> Iterator[tuple[int, str]]:
    """How many facts, and their text, a piece at a time."""
    names = variables(pattern)
    template = str(substituted(pattern, dict.fromkeys(names, Var("\0")))).replace("%", "%%").replace("\0", "%s") + ".\n"
    steps = plan((lookup,), (), (), names)
    for table in evaluate(steps, all_scenes(database), database, pattern.name):
        columns = [map(database.facts.codes.term, codes_of(own, table, steps, database).tolist()) for own in names]
        yield len(table[SCENE]), "".join(template % row for row in zip(*columns, strict=True))
