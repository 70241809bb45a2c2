"""The plain path: the rules unchanged, with Axioms 1-4, on a fact for each sample."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.evaluation import SCENE, evaluate
from hyster_ilp.engine.history import Ground, History
from hyster_ilp.engine.planning import plan
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.unfolding import Lookup
from hyster_ilp.engine.watching import WatchedLogic
from hyster_ilp.logic.completion import completed
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import RELATIONAL, as_relation, name_apart
from hyster_ilp.logic.rule_file import background_text
from hyster_ilp.logic.terms import Fn, Signature, Term, Var, lasting_part, plain_text, rewrite_arguments, variables
from hyster_ilp.logic.vocabulary import OPERATORS, SHARED, layout_of
from hyster_ilp.scene.names import as_logic
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import MEASURES

MAX_FACTS = 3_000_000  # about 1 GB in clingo
_TIME = Signature("time", 1)
_SHOW_HISTORY = """#show.
#show (E,T,happens) : happens(E,T), time(T).
#show (F,T-1,rises) : holdsAt(F,T), not holdsAt(F,T-1), time(T-1).
#show (F,-1,rises) : holdsAt(F,0).
#show (F,T,falls) : holdsAt(F,T), not holdsAt(F,T+1), time(T).
"""


class PlainProgram:
    def __init__(self, rules: Program, also: Iterable[Signature] = ()) -> None:
        """`also` are predicates to supply even if no rule uses them."""
        self._rules, self._statements = rules, completed(rules)
        self._predicates = sorted(
            {_TIME, *also}.union(*(rule.uses for rule in self._statements)).difference(
                SHARED, OPERATORS, rules.declared, *(rule.defines for rule in self._statements)
            )
        )
        self._predicates = [own for own in self._predicates if own.name[0] != "_"]
        self._atoms = [rewrite_arguments(atom, rules.resolve) for rule in self._statements for atom in rule.atoms]
        self._logic = WatchedLogic(rules, self._statements)
        self._background = "\n".join(
            [
                "",
                background_text("event_calculus.lp"),
                *([background_text("durations.lp")] if rules.lasting else []),
                *(f"#defined {name}." for name in sorted({*self._predicates, *SHARED, *rules.declared})),
                "",
            ]
        )

    def text(self, scene: Scene, show: str = "#show happens/2.\n") -> str:
        """A program that stock clingo runs as it is."""
        return "\n".join([*self._logic.lines, self._rest(scene, show)])

    def solve(self, scene: Scene, show: str) -> list[Term]:
        return self._logic.solve(self._rest(scene, show), scene.name)

    def _rest(self, scene: Scene, show: str) -> str:
        facts = "".join(scene_facts(SceneFacts([scene], self._rules.assumptions), self._predicates, self._atoms))
        return f"{self._background}\n{facts}\n{show}"

    def history(self, scene: Scene) -> History:
        history = History()
        for shown in self.solve(scene, _SHOW_HISTORY):
            match shown:
                case Fn("", (Fn() as event, int(time), Fn("happens"))):
                    if not ((part := lasting_part(event)) and part.signature in self._rules.lasting):
                        history.occurrences.setdefault(_ground(event), []).append(time)
                case Fn("", (Fn() as fluent, int(time), _)):
                    history.switches.setdefault(_ground(fluent), []).append(time)
        return history


def _ground(term: Fn) -> Ground:
    return (plain_text(Fn(term.name)), *map(plain_text, term.args))


def scene_facts(facts: SceneFacts, predicates: Iterable[Signature], asked: Sequence[Fn] = ()) -> Iterator[str]:
    """Every true instance of these predicates in one scene, as text.

    Relations and body parts are too many for that. Of those, there are the ones that the atoms in `asked` name.
    """
    scene, written = facts.samples.scenes[0], 0
    forms = dict(form for predicate in predicates for form in fact_forms(predicate, asked, scene))
    for template, lookup in forms.items():
        times = variables(lookup.time) if lookup.time else []
        arguments = sorted([*lookup.objects, *times, *lookup.values], key=str)
        scenes, moments = facts.samples.times(stop=scene.clock.count if times else 1)
        start = {SCENE: scenes} | dict.fromkeys(times, moments)
        for table in evaluate(plan((lookup,), times, (), arguments), start, facts, lookup.predicate.name):
            written += len(table[SCENE])
            if written > MAX_FACTS:
                raise HysterError(
                    f"Scene {scene.name} needs more than {MAX_FACTS:,} facts, the limit for running rules a sample "
                    "at a time. Split the scene, or keep to the rules that docs/rules.md lists as fast."
                )
            codes = [facts.object_codes[table[var]] if var in lookup.objects else table[var] for var in arguments]
            columns = [map(facts.term, column.tolist()) for column in codes]
            yield "".join(template % row for row in zip(*columns, strict=True))


def fact_forms(predicate: Signature, asked: Sequence[Fn], scene: Scene) -> Iterator[tuple[str, Lookup]]:
    """A fact with %s for each variable, and the look-up that fills those in. A variable's name is its place."""
    atoms = [atom for atom in asked if atom.signature == predicate]
    if predicate in RELATIONAL:
        for option in (option for atom in atoms if (own := as_relation(atom)) for option in own.options):
            *objects, time = (Var(str(place)) for place in range(len(option.centres) + 1))
            entities = ",".join("center(%s)" if flag else "%s" for flag in option.centres)
            relation = f"{name_apart(option.family.name, option.centres)}({option.relation},{entities})"
            yield f"{predicate.name}({relation},%s).\n", Lookup(predicate, tuple(objects), time, (), option)
        return
    layout = layout_of(predicate)
    subjects, times, values = (tuple(Var(str(at)) for at, own in enumerate(layout) if own == role) for role in "otv")
    places = [at for at, role in enumerate(layout) if role == "c"]
    for named in [[atom.args[at] for at in places] for atom in atoms] if places else [[]]:
        for chosen in product(
            *(
                map(as_logic, MEASURES[predicate.name].names([scene])) if variables(term) else [str(term)]
                for term in named
            )
        ):
            constants = (part.replace("%", "%%") for part in chosen)
            filled = ",".join(next(constants) if role == "c" else "%s" for role in layout)
            yield f"{predicate.name}({filled}).\n", Lookup(predicate, subjects, next(iter(times), None), values, chosen)
