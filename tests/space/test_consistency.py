import csv
import json
import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyster_ilp.base.errors import HysterError
from hyster_ilp.space import family_named
from hyster_ilp.space.consistency.checking import check
from hyster_ilp.space.entities import Entity
from tests.space.strategies import FAMILIES, PLANAR, cases, entities, facts_of, relation_of, scene_from
from tests.space.test_relations import ALLEN


def verdict_on(text, time_limit=20):
    """A witness is itself checked, as numbers beside the same relations."""
    verdict = check(facts := facts_of(text), time_limit)
    if verdict.witness:
        again = "\n".join([*verdict.witness, *(f"{fact.text}." for fact in facts.relations)])
        assert check(facts_of(again), 20).status == "consistent", again
    return verdict


@pytest.mark.parametrize("inner", ["rectangle", "circle", "region", "polygon", "circle(point(_,_),1)"])
def test_a_layout_is_carried_to_the_next_frame_only_where_it_holds(inner):
    def frames(sides):
        facts = (
            f"holds_in(entity(a,rectangle(point({7 * frame},{-frame}),{side},{side})),{frame}). "
            f"holds_in(topology(ntpp,b,a),{frame}). holds_in(topology(dc,b,post),{frame})."
            for frame, side in enumerate(sides)
        )
        return f"entity(b,{inner}). entity(post,circle(point(16,0),1)). {' '.join(facts)}"

    assert verdict_on(frames([9, 9, 9, 3, 9])).status == "consistent"
    assert verdict_on(frames([9, 9, 1, 9])).status == ("inconsistent" if "1" in inner else "consistent")


def touching(kind, count):
    pairs = combinations(range(count), 2)
    return "".join(f"entity({name},{kind})." for name in range(count)) + "".join(
        f"topology(ec,{a},{b})." for a, b in pairs
    )


@pytest.mark.parametrize(
    "text",
    [
        touching("circle", 4),
        touching("sphere", 5),
        touching("rectangle", 4),
        touching("oriented_rectangle", 3),
        "".join(f"entity({n},circle). topology(ec,{n},{(n + 1) % 10})." for n in range(10)),
        "entity(a,rectangle(point(385,66),244,271)). entity(b,circle). topology(ntpp,b,a). "
        "holds_in(topology(any(dc,ec),b,c),426).",
        "entity(l,polygon(point(0,0),point(0,4),point(1,4),point(1,1),point(4,1),point(4,0))). entity(c,circle). "
        "topology(tpp,c,l).",
        "entity(a,polygon). entity(b,circle(_,2)). topology(po,a,b).",
        "entity(a,rectangle(point(0.1,0),0.2,1)). entity(b,rectangle(point(0.3,0),1,1)). entity(p,point). "
        "topology(boundary,p,a). topology(boundary,p,b).",
        "entity(a,oriented_point). entity(b,oriented_point). facing(towards,a,b). facing(towards,b,a). "
        "opra2(sectors(0,0),a,b).",
        "entity(s,segment). entity(a,point). entity(b,point). orientation(left,a,s). orientation(right,b,s). "
        "distance(equidistant,s,a,b).",
        "entity(a,circle). entity(b,circle). holds_in(history(merging,a,b),5). holds_in(growth(growing,a),5). "
        "holds_in(qtc(towards,b,a),5).",
        "entity(a,interval). entity(b,interval(2,5)). time(any(meets,during),a,b). entity(t,instant). "
        "time(consecutive,t,u).",
        "entity(a,cuboid). entity(b,cuboid). along_x(precedes,a,b). along_z(during,a,b). size(larger,a,b).",
        "entity(a,circle). entity(v,vector). entity(w,vector(1,0)). direction(opposite,v,w).",
    ],
)
def test_what_can_hold_comes_with_geometry(text):
    verdict = verdict_on(text)
    assert verdict.status == "consistent"
    assert {name for name, _ in verdict.layout} == set(facts_of(text).entities)


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("topology(ntpp,a,b). topology(dc,c,d). topology(ntpp,b,c). topology(dc,a,c).", 3),
        ("topology(po,a,b). -topology(o,b,a).", 2),
        ("topology(dc,a,a).", 1),
        ("topology(ntpp,a,b). topology(ntpp,b,c). size(larger,a,c).", 3),
        ("topology(boundary,p,a). topology(boundary,p,b). topology(ntpp,a,b).", 3),
        ("entity(a,circle(_,5)). entity(b,circle(point(0,0),3)). topology(pp,a,b).", 3),
        ("entity(a,circle(point(0,0),1)). entity(b,circle(point(5,0),1)). topology(po,a,b).", 3),
        ("entity(a,rectangle). entity(b,rectangle). along_x(before,a,b). topology(po,a,b).", 4),
        ("entity(a,circle). topology(outside,center(a),a).", 2),
        ("topology(pp,a,b). holds_in(topology(dc,a,b),7). holds_in(topology(tpp,a,b),8).", 2),
        ("lr(left,a,b,c). lr(left,b,a,c).", 2),
        ("facing(towards,a,b). facing(towards,b,a). direction(same,a,b).", 3),
        ("time(consecutive,a,b). time(before,a,c). time(before,c,b).", 3),
        ("cardinal(n,a,b). cardinal(e,b,c). cardinal(south,a,c).", 3),
    ],
)
def test_what_cannot_hold_comes_with_a_smallest_conflict(text, needed):
    verdict = verdict_on(text)
    assert (verdict.status, len(verdict.conflict)) == ("inconsistent", needed)
    assert verdict_on("".join(fact for fact, _ in verdict.conflict)).status == "inconsistent"


def test_the_answer_depends_on_the_types():
    assert verdict_on(touching("region", 5)).status == "consistent"
    assert verdict_on(touching("rectangle", 5)).status == "inconsistent"
    assert verdict_on(touching("circle", 5), time_limit=1).status in ("unknown", "inconsistent")


@settings(max_examples=25)
@given(st.lists(st.tuples(entities(*PLANAR, "point"), st.integers(0, 2)), min_size=2, max_size=4), st.data())
def test_facts_read_off_geometry_are_never_inconsistent(drawn, data):
    lines = [
        f"entity(e{number}, {Entity.unknown(entity.type) if hidden else entity})."
        for number, (entity, hidden) in enumerate(drawn)
        if hidden < 2 or entity.type == "point"
    ]
    for (a, (one, _)), (b, (other, _)) in combinations(enumerate(drawn), 2):
        for name in ("topology", data.draw(st.sampled_from(["size", "cardinal", "compass"]))):
            lines.append(f"{name}({relation_of(family_named(name, 2), (one, other))},e{a},e{b}).")
    assert verdict_on("\n".join(lines), time_limit=0.4).status != "inconsistent"


@pytest.mark.parametrize("family", FAMILIES, ids=lambda own: f"{own.name}/{own.arity}")
@settings(max_examples=3)
@given(data=st.data())
def test_any_relation_that_occurs_gets_a_witness(family, data):
    found = data.draw(cases(family))
    found = [
        own if own.kind == found[at % family.arity].kind else found[at % family.arity] for at, own in enumerate(found)
    ]
    names = [f"e{number}" for number in range(family.arity)]
    declared = "".join(f"entity({name},{own.type})." for name, own in zip(names, found, strict=False))
    verdict = verdict_on(f"{declared} holds_in({family.name}({relation_of(family, found)},{','.join(names)}),1).")
    assert (verdict.status, bool(verdict.layout)) == ("consistent", True)


def _as_facts(path, index):
    if path.suffix == ".json":
        network = json.loads(path.read_text())
        words = {word.upper(): name for word, name in ALLEN.items()} | {"B": "before", "BI": "after", "E": "equals"}
        name, ours = ("topology", str.lower) if "RCC" in network["algebra"] else ("time", words.get)
        short = network.get("abbreviations", {})
        edges = [(a, b, short.get(own[0], own[0]).split("|")) for a, b, *own in network["edges"] if own]
    else:
        block = re.split(r"(?m)^\.\s*$", path.read_text())[index]
        name, ours = ("topology", str.lower) if "rcc8" in path.parent.name else ("time", ALLEN.get)
        edges = [(a, b, own.split()) for a, b, own in re.findall(r"(\d+)\s+(\d+)\s*\((.*)\)", block)]
    instants = {f'entity("{node}",instant).' for edge in edges for node in edge[:2] if "point" in path.parent.name}
    return "".join(instants) + "".join(f'{name}([{",".join(map(ours, own))}],"{a}","{b}").\n' for a, b, own in edges)


def test_every_published_network_gets_its_answer(calculi):
    with (calculi / "networks" / "answers.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) == 63
    for row in rows:
        verdict = check(facts_of(_as_facts(calculi / "networks" / row["file"], int(row["index"]))), 60, explain=False)
        assert verdict.status == {"sat": "consistent", "unsat": "inconsistent"}[row["gqr"] or row["z3"]], row


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "entity(bow,polygon(point(0,0),point(2,2),point(2,0),point(0,2))).",
            "facts.lp:1: bow cannot exist: its outline",
        ),
        ("\n\nentity(dot,circle(point(0,0),0)).", "facts.lp:3: dot cannot exist: its radius"),
        ("entity(v,vector(0,0)).", "v cannot exist: its vector is zero"),
        ("entity(p,oriented_point(point(1,1),vector(0,0))).", "p cannot exist: its vector is zero"),
        ("entity(s,segment(point(1,1),point(1,1))).", "s cannot exist: its two ends"),
        ("entity(p,point). topology(ntpp,p,a).", "cannot hold of p, which is a point"),
        ("entity(c,circle). along_x(meets,c,a).", "cannot hold of c, which is a circle"),
        ("entity(c,circle). topology(inside,c,a).", r"Write center\(c\)"),
        ("entity(s,segment). entity(c,circle). size(same,s,c).", "between s, a segment, and c, a circle"),
        ("entity(b,sphere). entity(c,circle).", "b has three axes, but c has two"),
        ("topology(ntp,a,b).", "Did you mean ntpp"),
        ("topolgy(ntpp,a,b).", "Did you mean topology/3"),
        ("topology(po,a,b)\ntopology(po,b,c).", "facts.lp:2: unexpected"),
        ("topology(po,A,b).", "A is a variable"),
        ("entity(a,circle(point(0,0))).", r"write a as circle\(point\(n,n\),n\)"),
        ("entity(a,circle). entity(a,point).", "a is already something else"),
        ("entity(a). pos(e(a)). neg(e(a)).", "both pos and neg"),
        ("topology(ntpp,a,b). topology(ntpp,b,c). topology(dc,a,c).", "no topology relation that [abc] and [abc] can"),
        ("entity(a,circle(point(0,0),1)). entity(b,circle(point(5,0),1)). topology(po,a,b).", "numbers of a and b"),
        (
            "entity(a). holds_in(topology(dc,a,b),0). holds_in(topology(dc,a,b),1). "
            "holds_in(topology(dc,a,b),1000000000000).",
            "too many",
        ),
    ],
)
def test_bad_facts_are_refused_by_name(text, message):
    with pytest.raises(HysterError, match=message):
        scene_from(text)


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [
                *"(((),,,).._[]-01",
                "entity",
                "topology",
                "holds_in",
                "circle",
                "point",
                "a",
                "b",
                "pos",
                "any",
                "dc",
                "time",
                "center",
                "polygon",
                "1e999",
                '"',
            ]
        ),
        max_size=25,
    )
)
def test_any_text_is_read_or_refused(words):
    for text in ("".join(words), f"entity(a,{''.join(words)}).", f"holds_in({''.join(words)},1)."):
        try:
            assert scene_from(text).objects
        except HysterError as error:
            assert str(error).startswith("facts.lp")  # noqa: PT017


def test_the_command(hyster, tmp_path):
    (tmp_path / "f.lp").write_text("entity(a,circle). entity(b,rectangle). topology(ntpp,a,b). topology(ec,b,c).")
    lines = hyster("check", "f.lp", "--plot", "f.png").out.splitlines()
    assert lines[0] == "consistent"
    assert lines[1].startswith("entity(a, circle(point(")
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(hyster("check", "f.lp", "--between", "a", "c", "--json").out)["possible"] == ["dc"]
    (tmp_path / "g.lp").write_text("topology(ntpp,a,b).\ntopology(po,c,d).\ntopology(dc,b,a).")
    assert hyster("check", "g.lp").out == "inconsistent\ntopology(ntpp,a,b).  % g.lp:1\ntopology(dc,b,a).  % g.lp:3\n"
