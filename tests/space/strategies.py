"""Random entities on a small grid, so that they often touch, line up and coincide."""

from hypothesis import strategies as st

from hyster_ilp.io.tracks.facts_file import parse_facts_file
from hyster_ilp.space import RELATIONS, family_named
from hyster_ilp.space.entailment import as_scene
from hyster_ilp.space.entities import Entity

FAMILIES = [*RELATIONS.values(), *(family_named(f"opra{lines}", 2) for lines in (1, 2, 3))]
_place, _size = st.integers(-3, 3).map(float), st.integers(1, 4).map(float)
_vector = st.sampled_from([(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (1.0, 1.0), (3.0, -4.0), (-1.0, 1.0)])
_OUTLINES = [[0, 0, 2, 0, 0, 2], [0, 0, 0, 4, 1, 4, 1, 1, 4, 1, 4, 0], [0, 0, 2, 0, 2, 2, 0, 2]]


def _of(name, *parts):
    def build(values):
        return Entity(name, tuple(x for own in values for x in (own if isinstance(own, tuple) else [own])))

    return st.builds(build, st.tuples(*parts))


ENTITIES = {
    "point": _of("point", _place, _place),
    "oriented_point": _of("oriented_point", _place, _place, _vector),
    "vector": _of("vector", _vector),
    "segment": _of("segment", _place, _place, _place, _place).filter(lambda own: not own.problem),
    "rectangle": _of("rectangle", _place, _place, _size, _size),
    "oriented_rectangle": _of("oriented_rectangle", _place, _place, _vector, _size, _size),
    "circle": _of("circle", _place, _place, _size),
    "polygon": st.builds(
        lambda outline, x, y: Entity("polygon", tuple(own + (x, y)[at % 2] for at, own in enumerate(outline))),
        st.sampled_from(_OUTLINES),
        _place,
        _place,
    ),
    "cuboid": _of("cuboid", _place, _place, _place, _size, _size, _size),
    "sphere": _of("sphere", _place, _place, _place, _size),
    "interval": st.builds(lambda start, length: Entity("interval", (start, start + length)), _place, _size),
}
PLANAR = ["rectangle", "oriented_rectangle", "circle", "polygon"]


def entities(*names):
    return st.one_of(ENTITIES[name] for name in names)


@st.composite
def cases(draw, family, count=None):
    """Entities that the family can relate."""
    if family.name == "time":
        return draw(st.lists(ENTITIES["interval"], min_size=count or 2, max_size=count or 2))
    solid = family.name == "along_z" or (family.name in ("topology", "size", "along_x") and draw(st.booleans()))
    names = ["cuboid", "sphere"] if solid else [*PLANAR, "point"]
    if family.directed:
        names = ["oriented_point", "oriented_rectangle", "segment"]
    if (family.name, family.arity) == ("distance", 2):
        names = PLANAR
    found = []
    for place in range(count or family.arity * (1 + family.moves)):
        takes = family.takes[place % family.arity]
        found.append(draw(entities(*[own for own in names if Entity.unknown(own).kind in takes] or ["segment"])))
    return found


def relation_of(family, found, tolerance=0):
    code = family.classify([own.shape for own in found], tolerance).item()
    assert code >= 0
    return family.bases[code]


def facts_of(text):
    return parse_facts_file(text, "facts.lp", "s").facts


def scene_from(text):
    file = parse_facts_file(text, "facts.lp", "s")
    return as_scene("s", file.facts, file.attributes)
