"""Each operator against a plain, slow definition, on random expressions and scenes."""

import math
import pickle
import random
import statistics
from dataclasses import replace
from functools import cache
from itertools import product

import clingo
import numpy as np
import pytest

from hyster_ilp.base.errors import HysterError
from hyster_ilp.logic.assumptions import Assumption, Assumptions
from hyster_ilp.logic.rule_file import parse_rule_file
from hyster_ilp.space import MEASURES, Samples, Track
from hyster_ilp.space.measures import OTHER, A, B, Malformed, called, define, parse, seconds, steps
from hyster_ilp.space.measures import build as b
from hyster_ilp.space.measures import series as kept
from hyster_ilp.space.measures.arithmetic import Absolute, Change, Combined, Shifted
from hyster_ilp.space.measures.cells import Cells
from hyster_ilp.space.measures.others import Count, Extreme, Rank
from hyster_ilp.space.measures.primitives import Angle, Bearing, Column, Lost, Measured, Swing
from hyster_ilp.space.measures.rolling import Rolling
from tests.helpers import both_ways, random_scene, rules_of, scene_of

NAMES = ("ball", "Zoë's", "7", "d")
NAN = math.nan


def posed(seed, name="s", objects=3, count=14, fps=4.0, names=NAMES):
    """A random scene with two keypoints and a numeric column, which are missing now and then."""
    scene, rng = random_scene(seed, name, objects, count, names), np.random.default_rng(seed)
    rows = len(scene.time)
    numbers = {"head angle": np.where(rng.random(rows) < 0.2, NAN, rng.normal(size=rows))}
    for part in ("nose", "tail"):
        points = scene.position + rng.normal(0, 0.1, (rows, 2))
        points[rng.random(rows) < 0.15] = NAN
        numbers |= {f"{part}_x": points[:, 0], f"{part}_y": points[:, 1]}
    numbers |= {"width": rng.random(rows), "height": rng.random(rows), "region nest": rng.normal(size=rows)}
    filled = {"": rng.random(rows) < 0.1, "nose": rng.random(rows) < 0.1}
    return replace(scene, numbers=numbers, filled=filled, clock=replace(scene.clock, fps=fps))


def random_expression(rng, depth, owners=(A, B)):
    def point(owner=None):
        return (owner or rng.choice([*owners, *owners, called(rng.choice(NAMES))]))[rng.choice(["", "nose", "tail"])]

    def time(least=-4):
        return steps(rng.randint(least, 6)) if rng.random() < 0.5 else seconds(rng.randint(least, 40) / 8)

    def inner():
        return random_expression(rng, depth - 1, owners)

    def of_others():
        return random_expression(rng, depth - 1, (rng.choice(owners), OTHER))

    rolling = rng.choice([b.mean, b.spread, b.least, b.greatest])
    primitives = [
        lambda: b.of(rng.choice(["x", "speed"]), point()),
        lambda: b.of("distance", point(), point()),
        lambda: b.angle(*(point() for _ in range(rng.choice([3, 4])))),
        lambda: rng.choice([b.swing, b.bearing])(point(), point()),
        lambda: b.column(point().centre, "head angle"),
        lambda: b.lost(point()),
    ]
    operators = [
        lambda: rng.choice([b.change, b.absolute])(inner()),
        lambda: b.at(inner(), time()),
        lambda: rng.choice([b.difference, b.lesser, b.greater])(inner(), inner()),
        lambda: rolling(inner(), time(1)),
        lambda: rolling(inner(), time(), time()),
        lambda: rng.choice([b.least, b.greatest])(of_others()),
        lambda: b.count(of_others(), rng.choice(["<", "<=", ">", ">="]), rng.random()),
        lambda: b.rank(rng.choice([*primitives[:2], primitives[-1]])(), rng.choice(owners)),  # angles tie by rounding
    ]
    make = rng.choice(operators if depth else primitives)
    while True:
        try:
            return make()
        except Malformed:
            continue


def slowly(scene):
    """A function that gives an expression's value for objects, by their names, at one time."""
    rows = {
        (scene.objects[owner], time): row for row, (owner, time) in enumerate(zip(scene.owner, scene.time, strict=True))
    }

    def whose(point, objects):
        return point.owner if point.is_named else objects[point.owner]

    def in_steps(amount, in_seconds):
        return int(math.copysign(math.floor(abs(amount) * (scene.clock.fps if in_seconds else 1) + 0.5), amount))

    def angle(u, v):
        return math.degrees(abs(math.atan2(u[0] * v[1] - u[1] * v[0], u @ v))) if u.any() and v.any() else NAN

    def value(expression, objects, time):
        return at_one_time(expression, tuple(objects.items()), time) if 0 <= time < scene.clock.count else NAN

    @cache
    def at_one_time(expression, pairs, time):
        objects = dict(pairs)

        def at(point, offset=0):
            if (row := rows.get((whose(point, objects), time + offset))) is None:
                return np.full(2, NAN)
            columns = (
                [scene.numbers[f"{point.keypoint}_{axis}"] for axis in "xy"] if point.keypoint else scene.position.T
            )
            return np.array([column[row] for column in columns])

        def others(operand, ranging):
            fixed = {whose(point, objects) for point in operand.mentions if point.centre != ranging}
            if any((name, time) not in rows for name in fixed):
                return None
            names = [name for name in scene.objects if (name, time) in rows and name not in fixed]
            return [
                own for name in names if not math.isnan(own := value(operand, objects | {ranging.owner: name}, time))
            ]

        match expression:
            case Measured((p,), measure):
                return at(p)[0] if measure.name == "x" else math.dist(at(p), at(p, 1))
            case Measured((p, q), _):
                is_itself = p.centre != q.centre and whose(p, objects) == whose(q, objects)
                return NAN if is_itself else math.dist(at(p), at(q))
            case Angle((p, q, r)):
                return angle(at(p) - at(q), at(r) - at(q))
            case Angle((p, q, r, s)):
                return angle(at(q) - at(p), at(s) - at(r))
            case Swing((p, q)):
                return angle(at(q) - at(p), at(q, 1) - at(p, 1))
            case Bearing((p, q)):
                return angle(at(p, 1) - at(p), at(q) - at(p))
            case Column((p,), name):
                return NAN if (row := rows.get((whose(p, objects), time))) is None else scene.numbers[name][row]
            case Lost((p,)):
                marks = [scene.filled[key] for key in ("", p.keypoint) if key in scene.filled]
                return float(math.isnan(at(p)[0]) or any(mark[rows[whose(p, objects), time]] for mark in marks))
            case Absolute(operand):
                return abs(value(operand, objects, time))
            case Change(operand):
                return value(operand, objects, time + 1) - value(operand, objects, time)
            case Shifted(operand, offset):
                return value(operand, objects, time + in_steps(offset.amount, offset.in_seconds))
            case Combined(how, left, right):
                x, y = value(left, objects, time), value(right, objects, time)
                return (
                    NAN if math.isnan(x + y) else {"difference": x - y, "lesser": min(x, y), "greater": max(x, y)}[how]
                )
            case Rolling(statistic, operand, window, last):
                half = in_steps(window.amount / 2, True) if window.in_seconds else int(window.amount) // 2
                ends = [in_steps(own.amount, own.in_seconds) for own in (window, last)] if last else [-half, half]
                inside = [value(operand, objects, time + offset) for offset in range(ends[0], ends[1] + 1)]
                known = [float(own) for own in inside if not math.isnan(own)]
                summary = {"mean": statistics.fmean, "spread": np.std, "least": min, "greatest": max}[statistic]
                return summary(known) if known else NAN
            case Extreme(operand, statistic):
                return (min if statistic == "least" else max)(others(operand, OTHER) or [NAN])
            case Count(operand, comparison, bound):
                known = others(operand, OTHER)
                return NAN if known is None else sum((own < bound) == (comparison[0] == "<") for own in known)
            case Rank(operand, ranked):
                own, known = value(operand, objects, time), others(operand, ranked)
                return NAN if known is None or math.isnan(own) else 1 + sum(other < own - 1e-5 for other in known)
        raise AssertionError(expression)

    return value


def all_cells(scenes):
    """Every pair of objects at every time, and at one time before and after each scene."""
    samples = Samples(scenes)
    rows = [
        (index, time, first + one, first + other)
        for index, (scene, first) in enumerate(zip(scenes, samples.first_track, strict=True))
        for time in range(-1, scene.clock.count + 1)
        for one, other in product(range(len(scene.objects)), repeat=2)
    ]
    scene, time, one, other = np.ascontiguousarray(np.transpose(rows))
    return Cells(samples, scene, time, {"A": one, "B": other})


def values(expression, cells):
    with np.errstate(invalid="ignore", divide="ignore"):
        return expression.values(cells)


def case(seed):
    rng = random.Random(seed)
    scenes = [
        posed(
            seed + 1000 * index,
            f"s{index}",
            rng.randint(1, 4),
            rng.randint(1, 20),
            rng.choice([2.0, 4.0]),
            rng.sample(NAMES, 4),
        )
        for index in range(2)
    ]
    return random_expression(rng, rng.randint(0, 3)), scenes


SEEDS = range(200)


def test_every_operator_equals_its_plain_definition():
    with_values = set()
    for expression, scenes in map(case, SEEDS):
        cells, references = all_cells(scenes), list(map(slowly, scenes))
        names = cells.samples.names
        expected = [
            references[scene](expression, {"A": names[one], "B": names[other]}, time)
            for scene, time, one, other in zip(cells.scene, cells.time, *cells.tracks.values(), strict=True)
        ]
        np.testing.assert_allclose(values(expression, cells), expected, atol=1e-5, err_msg=str(expression))
        if not np.isnan(expected).all():
            with_values.add(type(expression))
    assert len(with_values) == 14


def test_a_value_does_not_depend_on_what_else_is_asked_or_kept(monkeypatch):
    for seed in SEEDS[:100]:
        expression, scenes = case(seed)
        cells = all_cells(scenes)
        whole = values(expression, cells)
        some = np.random.default_rng(seed).integers(len(cells), size=9)
        np.testing.assert_array_equal(values(expression, cells[some]), whole[some])
        np.testing.assert_array_equal(values(expression, all_cells(scenes[1:])), whole[cells.scene == 1])
        with monkeypatch.context() as patch:
            patch.setattr(kept, "_LARGEST_TABLE", 0)
            for module in ("expression", "rolling", "others"):
                patch.setattr(f"hyster_ilp.space.measures.{module}.AT_ONCE", 150)
            np.testing.assert_array_equal(values(expression, all_cells(scenes)), whole, err_msg=str(expression))


def test_an_expression_reads_back_from_its_text_and_from_a_rule_file():
    for expression, _ in map(case, SEEDS):
        assert parse(str(expression)) == expression
        if expression.variables != ("B",) and "Other" not in expression.variables:
            fact = Assumption("measure", "m", str(expression))
            assert clingo.parse_term(str(fact)[:-1]).arguments[1].string == str(expression)
            measure = Assumptions(parse_rule_file(str(fact), "r.lp").assumptions).measures["m"]
            assert measure.expression == expression
            assert pickle.loads(pickle.dumps(measure)) == measure


def with_other_samples(scene, other, start, stop):
    """The first scene from `start` to `stop`, and the second at all other times."""
    inside, outside = (
        scene.rows((scene.time >= start) & (scene.time <= stop)),
        other.rows((other.time < start) | (other.time > stop)),
    )

    def joined(field):
        return {
            name: np.concatenate([own, getattr(outside, field)[name]]) for name, own in getattr(inside, field).items()
        }

    arrays = {
        name: np.concatenate([getattr(inside, name), getattr(outside, name)]) for name in ("owner", "time", "position")
    }
    return replace(scene, **arrays, numbers=joined("numbers"), filled=joined("filled"))


def named_expression(measure):
    parts = ["nest"] if measure.name == "region_distance" else ["nose", "tail"][: measure.parts]
    return b.of(measure.name, *(A, B)[: measure.objects], *parts)


def changes_outside(expression, reach, seeds, count):
    for seed in seeds:
        scene, time = posed(seed, count=count), count // 2
        changed = with_other_samples(scene, posed(seed + 1, count=count), time - reach[0], time + reach[1])
        one, other = np.array([[0, 0, 1, 1, 2, 2], [1, 2, 0, 2, 0, 1]])
        before, after = (
            values(expression, Cells(Samples([own]), np.zeros(6, int), np.full(6, time), {"A": one, "B": other}))
            for own in (scene, changed)
        )
        if not np.array_equal(before, after, equal_nan=True):
            return True
    return False


@pytest.mark.parametrize("name", sorted(MEASURES))
def test_a_named_measure_looks_no_further_than_it_says(name):
    expression, reach = named_expression(MEASURES[name]), MEASURES[name].reach
    if reach.whole:
        assert changes_outside(expression, (41, 41), range(20), 200)
    else:
        assert not changes_outside(expression, reach.in_steps(), range(20), 60)


def test_an_expression_looks_no_further_than_it_says():
    for seed in SEEDS:
        expression = case(seed)[0]
        assert not changes_outside(expression, expression.reach.in_steps(4), [seed], 80), expression


def test_a_reach_is_no_longer_than_it_must_be():
    assert parse("mean(speed(A), 2 s)").reach.in_steps(30) == (30, 31)
    assert parse("mean(distance(A,B), -2 s, 0 s)").reach.in_steps(25) == (50, 0)
    assert parse("change(mean_speed(A))").reach.in_steps() == (math.inf, math.inf)


@pytest.mark.parametrize("name", sorted(MEASURES))
def test_a_named_measure_is_the_same_in_an_expression_and_of_a_keypoint(name):
    scene, measure = posed(3, count=60), MEASURES[name]
    expression, time = named_expression(measure), np.arange(60)

    def of(measure, scene, parts=()):
        samples = Samples([scene])
        return measure.values([Track(samples, np.full(60, own), time) for own in range(measure.objects)], parts)

    np.testing.assert_array_equal(of(define("m", expression), scene), of(measure, scene, expression.parts))
    if not measure.parts and not measure.needs:
        nose = np.column_stack([scene.numbers["nose_x"], scene.numbers["nose_y"]])
        noses = replace(scene, position=nose).rows(~np.isnan(nose[:, 0]))
        of_noses = define("m", b.of(name, *(A["nose"], B["nose"])[: measure.objects]))
        np.testing.assert_allclose(of(of_noses, scene), of(measure, noses), atol=1e-9)


def test_what_is_called_symmetric_is_so():
    assert parse("mean(lesser(speed(A.nose),speed(B.nose)), 2 s)").symmetric
    assert parse("absolute(difference(speed(A),speed(B)))").symmetric
    assert parse("lesser(part_distance(A,B,nose,tail),part_distance(A,B,tail,nose))").symmetric
    assert parse("angle(A.tail,A.nose,B.tail,B.nose)").symmetric
    for text in ("distance(A.nose,B.tail)", "rank(distance(A,B), B)", "difference(speed(A),speed(B))", "speed(A)"):
        assert not parse(text).symmetric


def test_a_spread_keeps_its_digits_on_map_coordinates():
    scene = scene_of({"a": [5e6 + 0.01 * (time % 2) for time in range(5000)]})
    measure, time = define("m", b.spread(b.of("x", A), steps(0), steps(9))), np.arange(4990)
    assert set(measure.scaled([Track(Samples([scene]), 0 * time, time)], 100_000)) == {500}


def test_kept_series_stay_within_their_bound(monkeypatch):
    monkeypatch.setattr(kept, "MOST_KEPT", 100)
    cells = all_cells([posed(0)])
    for name in ("x", "y", "speed", "turn"):
        values(b.mean(b.of(name, A), steps(3)), cells)
    assert [str(own) for own in kept._tables[cells.samples]] == ["speed(A)", "turn(A)"]


@pytest.mark.parametrize(
    ("text", "unit", "objects", "sentence"),
    [
        (
            "mean(lesser(speed(A),speed(B)), 2 s)",
            "length/step",
            2,
            "The mean over 2 s of the lesser of the speed of A and the speed of B.",
        ),
        ("change(speed(ball))", "length/step²", 0, "The rate of change of the speed of ball."),
        (
            "difference(mean(x(A), 0 s, 2 s),mean(x(A), -2 s, 0 s))",
            "length",
            1,
            "The rise from the past 2 s to the next in the x of A.",
        ),
        ("altitude(A.nose)", "length", 1, "The altitude of A's nose."),
        ("angle(A.nose,A,A.tail)", "degrees", 1, "The angle at A between A's nose and A's tail."),
        (
            "count(distance(A,Other) < 2.5)",
            "objects",
            1,
            "The number of others for which the distance between A and the other is under 2.5.",
        ),
    ],
)
def test_an_expression_knows_its_unit_and_its_sentence(text, unit, objects, sentence):
    measure = define("m", parse(text))
    assert (measure.unit, measure.objects, measure.meaning) == (unit, objects, sentence)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sped(A)", r"no measure or operator sped. Did you mean speed\?"),
        ("__import__('os').system('ls')", "no measure or operator __import__"),
        ("", "expected a measure or an operator, but found the end"),
        ("mean(speed(A))", "a time such as `2 s`"),
        ("mean(speed(A), 2)", "expected `s`, `ms` or `steps`"),
        ("mean(speed(A), 0 s)", "is empty"),
        ("mean(speed(A), 2 s, 1 s)", "is empty"),
        ("mean(speed(A), 1.5 steps)", "no whole number of steps"),
        ("mean(speed(A), 1e999 s)", "too large"),
        ("mean(mean(speed(A), 1000 s), 1000 s)", "at most 10,000 steps or 600 s"),
        ("lesser(speed(A),distance(A,B))", "not in length/step and length"),
        ("distance(A)", "distance takes 2 points"),
        ("speed(A,B)", "speed takes"),
        ("speed(C)", "expected A, B, One, Other"),
        ("speed(B)", "calls it A"),
        ("speed(Other)", "only inside"),
        ("least(speed(A))", "Other must be a variable"),
        ("body_gap(A.nose,B)", "whole objects"),
        ("speed(A) + 1", "expected nothing more"),
        ("change(" * 2000 + "x(A)" + ")" * 2000, "at most 10 deep"),
    ],
    ids=lambda own: own[:30],
)
def test_a_wrong_expression_is_refused_with_its_line(text, message):
    with pytest.raises(HysterError, match=f"r.lp:2: in the measure m, .*{message}"):
        parse_rule_file(f'\nassumes(measure(m),"{text}").', "r.lp")


def test_damaged_text_is_only_ever_malformed():
    rng, refused = random.Random(0), 0
    for seed in SEEDS:
        text = str(case(seed)[0])
        for _ in range(10):
            place = rng.randrange(len(text))
            try:
                define("m", parse(text[:place] + rng.choice(["", *"(),.'-<A0 é"]) + text[place + rng.randrange(3) :]))
            except Malformed:
                refused += 1
    assert refused > 1000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speed(bal)", "needs the object bal, which no scene has. Did you mean ball"),
        ("speed(A.noze)", "needs the keypoint noze"),
        ("column(A,weight)", "needs the numeric column weight"),
        ("altitude(A)", "needs an altitude, and some of the tracks have no z"),
        ("region_distance(A,next)", "needs the keypoint or region next"),
        ("mean(speed(A), 2 s)", "counts in seconds, but scene s has no frame rate. Give it with read.fps"),
    ],
)
def test_scenes_that_lack_what_a_measure_names_are_refused(text, message):
    with pytest.raises(HysterError, match=f"r.lp:1: m {message}"):
        define("m", parse(text), "r.lp:1").check([posed(0, fps=None)])


def test_numeric_columns_are_measures():
    scene = scene_of({"a": [0, 1]}, numbers={"Head angle": np.array([1.5, NAN]), "speed": np.array([7.0, 8])})
    measures, track = Assumptions().measures_in([scene]), Track(Samples([scene]), np.zeros(2, int), np.arange(2))
    found = [measures[name].scaled([track], 10) for name in ("head_angle", "given_speed", "speed")]
    np.testing.assert_array_equal(found, [[15, NAN], [70, 80], [10, NAN]])


def test_rules_read_a_files_own_measures_and_columns():
    paths = {"ball": [0, 2, 4, 6, 6], "a": [0, 0, 0, 0, 0], "b": [7, 7, 7, 7, 7]}
    scene = scene_of(paths, fps=2, numbers={"Head angle": np.arange(15.0)})
    rules = rules_of(
        """
        assumes(measure(place),"rank(distance(A,ball), A)").
        assumes(measure(flight),"mean(speed(ball), 1 s)").
        assumes(measure(together),"lesser(x(A),x(B))"). assumes(scale(together),1).
        happens(nearest(A),T) :- place(A,T,1), flight(T,V), V < 2000.
        happens(beyond(A,B),T) :- together(A,B,T,4), A < B.
        happens(nod(A),T) :- head_angle(A,T,7000).
        """
    )
    assert set(both_ways(scene, rules, window=2)) == {
        ("nod", "a", "", 2, 2),
        ("beyond", "b", "ball", 2, 2),
        *(("nearest", "b", "", time, time) for time in (2, 3, 4)),
    }
