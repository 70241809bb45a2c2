"""Constructed measures for an instant, which often shows as a change from just before it to just after."""

from collections.abc import Iterator, Sequence

from hyster_ilp.learning.measures.vocabulary import Vocabulary, is_steady, short_name
from hyster_ilp.learning.measures.windows import after, before
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space.measures import Expression, build, seconds, steps

_SECONDS, _STEPS = (0.2, 0.6), (2, 6)  # the windows' lengths, with a frame rate and without


def around_a_moment(scenes: Sequence[Scene], objects: int, rate: float) -> Iterator[tuple[str, Expression]]:
    """Each with a name. Those of B alone are left out, since they are those of A with the objects exchanged."""
    vocabulary = Vocabulary(scenes, objects, symmetric=False)
    lengths = [own for own in map(seconds, _SECONDS) if own.steps(rate) >= 2] if rate else []
    themes = (own for own in vocabulary.first_themes if not vocabulary.never_changes(own))
    for base in (own for theme in themes for own in vocabulary.measures(theme)):
        if base.variables == ("B",) or is_steady(base):
            continue
        for length in lengths or map(steps, _STEPS):
            earlier, later = (side(length).of("mean", base) for side in (before, after))
            for word, summary in {"before": earlier, "after": later, "rise": build.difference(later, earlier)}.items():
                yield f"{short_name(base)} {word}", summary
