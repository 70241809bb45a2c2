"""Which objects' names mean something."""

from collections import Counter
from collections.abc import Sequence

from hyster_ilp.scene.scene import Scene

_MOST_NAMED = 3  # where more objects keep their names, a name is taken only if no other is like it


def usual_names(scenes: Sequence[Scene]) -> list[str]:
    """Of the objects that are in most scenes, with the commonest first. A bare number is a tracker's id."""
    counts = Counter(name for scene in scenes for name in scene.objects)
    return [name for name, count in counts.most_common() if 2 * count > len(scenes) and not name.isdecimal()]


def outstanding_names(scenes: Sequence[Scene]) -> list[str]:
    """Of those, the ones that stand out, as `ball` does. `p7` and `h14` only number a crowd."""
    stems, usual = Counter(map(_stem, {name for scene in scenes for name in scene.objects})), usual_names(scenes)
    alone = [name for name in usual if stems[_stem(name)] == 1 and name[1:]]
    return (usual if len(usual) <= _MOST_NAMED else alone)[:_MOST_NAMED]


def _stem(name: str) -> str:
    return name.rstrip("0123456789)")
