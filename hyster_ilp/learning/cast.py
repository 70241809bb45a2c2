"""Which names of objects mean something, and which only tell them apart."""

from collections import Counter
from collections.abc import Sequence

from hyster_ilp.scene.scene import Scene

_MOST_NAMED = 3  # where more objects keep their names, a name is taken only if no other is like it
FEW_VALUES = 8  # of an attribute. So few are kinds of object, however rare each is; more may be identifiers


def usual_names(scenes: Sequence[Scene]) -> list[str]:
    """Of the objects that are in most scenes, with the commonest first. A bare number is a tracker's id."""
    counts = Counter(name for scene in scenes for name in scene.objects)
    return [name for name, count in counts.most_common() if 2 * count > len(scenes) and not name.isdecimal()]


def outstanding_names(scenes: Sequence[Scene]) -> list[str]:
    """The usual names that stand out, as `ball` does. `p7` and `h14` only number a crowd."""
    stems, usual = Counter(map(_stem, {name for scene in scenes for name in scene.objects})), usual_names(scenes)
    alone = [name for name in usual if stems[_stem(name)] == 1 and name[1:]]
    return (usual if len(usual) <= _MOST_NAMED else alone)[:_MOST_NAMED]


def is_identifier(scenes: Sequence[Scene], attribute: str) -> bool:
    """Whether its values are many, and over half as many as the objects. A rule about one would pick out a track."""
    values = [value for scene in scenes for value in scene.attributes.get(attribute, ()) if value]
    return len(set(values)) > max(FEW_VALUES, len(values) / 2)


def _stem(name: str) -> str:
    return name.rstrip("0123456789)")
