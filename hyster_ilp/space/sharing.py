"""The user's own measures and relations, for another process."""

from collections.abc import Callable
from functools import partial

from hyster_ilp.space.families import Family
from hyster_ilp.space.measures import MEASURES, Measure
from hyster_ilp.space.relations import RELATIONS


def own_definitions() -> Callable[[], None]:
    """A call that registers them."""
    measures = {name: own for name, own in MEASURES.items() if _is_the_users(own.function)}
    return partial(_register, measures, {key: own for key, own in RELATIONS.items() if _is_the_users(own.margins)})


def _is_the_users(function: Callable[..., object]) -> bool:
    return not str(getattr(function, "func", function).__module__).startswith("hyster_ilp.")


def _register(measures: dict[str, Measure], relations: dict[tuple[str, int], Family]) -> None:
    MEASURES.update(measures)
    RELATIONS.update(relations)
