"""Which scenes are alike to the check of a rule set.

Rules are refused if they name an attribute, an object or a shape that no scene of the job has. A piece has only some
of the scenes, so one that fails the check is tried again with a scene of each sort as witnesses.
"""

from functools import lru_cache

from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relation_checks import Cast
from hyster_ilp.logic.terms import subterms
from hyster_ilp.scene.names import as_logic
from hyster_ilp.scene.scene import Scene

_in_logic = lru_cache(maxsize=4096)(as_logic)  # the same few names come in scene after scene


class Sorting:
    def __init__(self, rules: Program) -> None:
        terms = subterms(*(term for statement in rules.statements for term in statement.terms))
        self._named = {str(rules.resolve(term)) for term in terms}
        self._has_relations = bool(rules.relations)

    def __call__(self, scene: Scene) -> str:
        """Its columns, those of its objects and values that the rules name, and its shapes."""
        columns = [sorted(own) for own in (scene.attributes, scene.states, scene.numbers, scene.landmarks, scene.known)]
        texts = {"": scene.objects, **scene.attributes, **scene.states}
        named = [(column, text) for column, own in texts.items() for text in set(own) if self._is_named(text)]
        kinds = Cast([scene]).kinds if self._has_relations else {}
        shapes = {(name * (name in self._named), kind) for name, own in kinds.items() for kind in own}
        return str([columns, sorted(named), sorted(shapes)])

    def _is_named(self, text: str) -> bool:
        return _in_logic(text) in self._named
