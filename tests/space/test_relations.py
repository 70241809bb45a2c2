import json
import re
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import reference
from hyster_ilp.base.files import shipped
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.space import Samples, family_named
from hyster_ilp.space.calculi import calculus
from hyster_ilp.space.entities import places
from hyster_ilp.space.families import SIGNS
from hyster_ilp.space.geometry import Geometry
from tests.space.strategies import FAMILIES, cases, entities, relation_of, scene_from

each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda own: f"{own.name}/{own.arity}")
ALLEN = dict(
    zip(
        ["<", "m", "o", "s", "d", "f", "=", ">", "mi", "oi", "si", "di", "fi"],
        family_named("time", 2).bases,
        strict=True,
    )
)


@each_family
@settings(max_examples=25)
@given(data=st.data(), tolerance=st.sampled_from([0, 0.1, 0.7]))
def test_exactly_one_base_relation_holds(family, data, tolerance):
    found = data.draw(cases(family))
    margins = family.margins(*(own.shape for own in found), tolerance)
    signs = [
        own if isinstance(own, int) else np.sign(own) * (abs(own) > margins.zero + 1e-11) for own in margins.values
    ]
    holding = [
        name
        for name in family.bases
        for pattern in family.alternatives(family.masks[name])
        if all(signs[place] in SIGNS[sign] for place, sign in pattern)
    ]
    assert holding == [relation_of(family, found, tolerance)]


@each_family
@settings(max_examples=25)
@given(data=st.data(), scale=st.sampled_from([0.001, 0.3, 700]), shift=st.sampled_from([0.1, -17.3, 5e6]))
def test_moving_and_scaling_changes_no_relation(family, data, scale, shift):
    found = data.draw(cases(family))

    def moved(entity):
        roles = places(entity.type) or "#" * len(entity.numbers)
        roles = roles[:2] + "vv" + roles[4:] if entity.type.startswith("oriented") else roles
        numbers = (own * scale + shift * scale * (role == "#") for own, role in zip(entity.numbers, roles, strict=True))
        return replace(entity, numbers=tuple(numbers))

    assert relation_of(family, map(moved, found), family.tolerance) == relation_of(family, found, family.tolerance)


@each_family
@settings(max_examples=25)
@given(data=st.data())
def test_converse_and_composition_hold(family, data):
    if family.converses is None:
        return
    found = data.draw(cases(family))
    swapped = [
        found[start + place]
        for start in range(0, len(found), family.arity)
        for place in (*range(family.arity - 2), family.arity - 1, family.arity - 2)
    ]
    assert family.masks[relation_of(family, swapped)] == family.converse(family.masks[relation_of(family, found)])
    if family.arity == 2 and not family.moves:
        a, b, c = data.draw(cases(family, 3))
        first, second, direct = (
            family.masks[relation_of(family, pair, family.tolerance)] for pair in ((a, b), (b, c), (a, c))
        )
        assert direct & calculus(family, family.tolerance).compose(first, second)


@each_family
@settings(max_examples=15)
@given(data=st.data())
def test_tracks_give_the_same_relations_as_entities(family, data):
    if family.name == "time":
        return
    found = data.draw(cases(family))
    earlier = found[family.arity :] or found
    if any(one.kind != other.kind for one, other in zip(found, earlier, strict=False)):
        found = [*earlier, *earlier]
    lines = (
        f"holds_in(entity(e{at % family.arity}, {own}), {int(at < family.arity)})." for at, own in enumerate(found)
    )
    scene = scene_from("".join(lines))
    tracks, now = list(np.arange(family.arity)[:, None]), np.array([scene.clock.count - 1])
    (code,) = Geometry(Samples([scene])).measure(family, [False] * 3, tracks, now, 0)
    assert family.bases[code] == relation_of(family, found)


@settings(max_examples=300)
@given(entities("rectangle", "polygon"), entities("rectangle", "polygon"))
def test_topology_agrees_with_the_nine_intersection_model(a, b):
    one, other = (own.shape.outline or shapely.Polygon(own.shape.corners) for own in (a, b))
    edge = "t" if one.boundary.intersects(other.boundary) else "nt"
    verdicts = {
        "dc": one.disjoint(other),
        "ec": one.touches(other),
        "eq": one.equals(other),
        f"{edge}pp": one.within(other),
        f"{edge}ppi": other.within(one),
        "po": True,
    }
    assert relation_of(family_named("topology", 2), (a, b)) == next(name for name in verdicts if verdicts[name])


def _opra(word):
    one, other = word.split("_")
    return f"same({other})" if one == "s" else f"sectors({one},{other})"


@pytest.mark.parametrize(
    ("file", "name", "ours"),
    [
        ("rcc8", "topology", str.lower),
        ("rcc5", "topology", {"=": "eq", "DC": "dr", "PO": "po", "PP": "pp", "PPC": "ppi"}.get),
        ("allen", "time", ALLEN.get),
        ("allen", "along_x", ALLEN.get),
        ("point", "time", {"<": "before", "=": "equals", ">": "after"}.get),
        ("point", "size", {"<": "smaller", "=": "same", ">": "larger"}.get),
        ("cd", "cardinal", str.lower),
        ("opra1", "opra1", _opra),
        ("opra2", "opra2", _opra),
    ],
)
def test_tables_agree_with_gqr(calculi, file, name, ours):
    family = family_named(name, 2)
    converses = dict(re.findall(r"(\S+)\s*::\s*(\S+)", (calculi / "gqr" / f"{file}.conv").read_text()))
    masks = {word: family.masks[ours(word)] for word in converses}
    assert all(family.converse(masks[word]) == masks[other] for word, other in converses.items())
    cells = re.findall(r"(\S+)\s*:\s*(\S+)\s*::\s*\((.*)\)", (calculi / "gqr" / f"{file}.comp").read_text())
    assert len(cells) == len(masks) ** 2
    for first, second, results in cells:
        composed = calculus(family).compose(masks[first], masks[second])
        assert {word for word, mask in masks.items() if mask & composed} == set(results.split()), (first, second)


@pytest.mark.parametrize("file", ["rcc8", "rcc5", "ra", "cardir", "qtcbs", "qtccs"])
def test_relations_agree_with_qsrlib(calculi, file):
    folder = calculi / "qsrlib_expected"
    rows = np.loadtxt(folder / "data1.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3, 4, 6, 7, 8, 9)).reshape(-1, 4)
    times = np.arange(len(rows)) // 2
    sizes = {"width": rows[:, 2], "height": rows[:, 3]}
    scene = Scene(
        "s", ("o1", "o2"), Clock(1, 1, len(rows) // 2), np.arange(len(rows)) % 2, times, rows[:, :2], numbers=sizes
    )
    geometry = Geometry(Samples([scene]))

    def ours(name, frame, a, b):
        family = family_named(name, 2)
        (code,) = geometry.measure(family, (False, False), list(np.array([[a], [b]])), np.array([frame - 1]), 0)
        return family.bases[code] if code >= 0 else None

    signs = {"towards": "-", "away": "+", "left": "-", "right": "+", "neither": "0"}
    (path,) = folder.glob(f"data1_{file}_*")
    expected = json.loads(path.read_text())
    assert len(expected) >= 96
    for line in expected:
        frame, a, b, theirs = re.fullmatch(r"(\d+)\.0,o(\d),o(\d),\{'\w+': '(.*)'\}", line).groups()
        pair = int(frame), int(a) - 1, int(b) - 1
        if file.startswith("rcc"):
            assert (
                family_named("topology", 2).masks[theirs] & family_named("topology", 2).masks[ours("topology", *pair)]
            )
        elif file == "ra":
            assert [ours("along_x", *pair), ours("along_y", *pair)] == [ALLEN[own] for own in theirs.split(",")]
        elif file == "cardir":
            assert ours("compass", *pair) == theirs
        else:
            orders = pair, (pair[0], pair[2], pair[1])
            found = [signs[ours(name, *own)] for name in ("qtc", "qtc_side") for own in orders]
            assert found[: theirs.count(",") + 1] == theirs.split(","), line


def test_the_reference_page_is_current():
    docs = shipped("background").parent / "docs"
    assert (docs / "relations.md").read_text() == reference.page()
    assert all((docs / reference.picture_name(family)).exists() for family in reference.FAMILIES)
