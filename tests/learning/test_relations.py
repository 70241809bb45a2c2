"""Relational rules are found with no modes, and what is written runs as it was searched."""

import time
from dataclasses import replace
from itertools import permutations

import clingo
import numpy as np
import pytest

from benchmarks.planted import EVENT, KINDS, Planted, labelled, later, recover
from hyster_ilp.api import jobs, library
from hyster_ilp.api.reading import read_tracks, with_labels
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.io.tracks.facts_file import parse_facts_file
from hyster_ilp.learning.native import Native
from hyster_ilp.scene.events import LABELLED, Event
from hyster_ilp.scene.scene import Clock, Scene
from tests.helpers import rules_of, scene_of
from tests.learning.planting import labels_from, lasting, wandering
from tests.learning.test_scorecards import recordings

QUICK = Settings(learner=Native(folds=0))
SAID_BY = {
    "nearest": "rank(distance(A,B), B)",
    "count": "#count",
    "third_in_head": "e(A,B,X)",
    "next_event": "_event(touch(B),T,",
    "last_touch": "near_ball(A,T), not near_ball(A,T-1)",
    "start_and_end": "happens(end(e(A)),T) :- speed(",
    "place": "middle",
}


def planted(kind, scenes=10):
    random = np.random.default_rng(0)
    return labelled(KINDS[kind](random), random, scenes, "s")


@pytest.mark.parametrize("kind", SAID_BY)
def test_a_planted_relation_is_recovered(kind):
    found = recover(kind, seed=1, settings=QUICK)
    assert found.f1 >= 0.95
    assert SAID_BY[kind] in found.text


def test_an_instant_is_told_by_an_altitude():
    def flying(seed):
        random = np.random.default_rng(seed)
        altitude = 5 + np.sin(np.cumsum(random.uniform(0.1, 0.3, (2, 300)), axis=1))
        scene = scene_of({name: random.normal(size=300).cumsum().tolist() for name in "ab"}, name=f"s{seed}")
        scene = replace(scene, position=np.column_stack([scene.position, altitude[scene.owner, scene.time]]))
        owners, times = np.nonzero(np.diff((altitude >= 5.5).astype(int), prepend=0) == 1)
        return scene, [
            Event(scene.name, "soar", "ab"[own], "", t, t) for own, t in zip(owners, times.tolist(), strict=True)
        ]

    scenes, labels = zip(*map(flying, range(4)), strict=True)
    learned = jobs.learn(list(scenes[:3]), [*labels[0], *labels[1], *labels[2]], ["soar"], settings=QUICK)
    assert '"altitude(A)"' in learned.text
    assert len(set(jobs.detect(scenes[3:], learned.rules)) ^ set(labels[3])) <= 2 < len(labels[3])


def test_objects_that_pass_through_a_few_at_a_time_are_no_crowd():
    random, stay, count = np.random.default_rng(0), 40, 250
    owner = np.repeat(np.arange(count), stay)
    steps = np.tile(np.arange(stay), count) + owner * 10
    position = (random.uniform(0, 9, (count, 1, 2)) + random.normal(0, 0.3, (count, stay, 2)).cumsum(axis=1)).reshape(
        -1, 2
    )
    scenes = [
        Scene(
            "s", tuple(f"p{own}" for own in range(count)), Clock(0, 1, int(steps.max()) + 1, 10), owner, steps, position
        )
    ]
    nearest = (
        'assumes(measure(place),"rank(distance(A,B), B)"). near(A,B,T) :- place(A,B,T,1), distance(A,B,T,D), D < 5000.'
        "happens(start(e(A,B)),T) :- near(A,B,T), not near(A,B,T-1)."
        "happens(end(e(A,B)),T) :- near(A,B,T-1), time(T), not near(A,B,T)."
    )
    labels = [own for own in jobs.detect(scenes, rules_of(nearest)) if random.random() > 0.1]
    learned = jobs.learn(scenes, labels, ["e"], settings=QUICK)
    (option,) = learned.hypotheses["e"].options
    assert option.fitted == learned.scores["e"]  # so the search saw every unlabelled pair, and not a sample
    assert option.fitted.f1 > 0.9


def test_an_instant_that_no_clause_fits_gets_a_card_over_keypoints():
    def onsets(seeds):
        scenes, labels = recordings(seeds, steps=2400, objects=(0,))
        return scenes, [own._replace(end=own.start) for own in labels if own.event == "fight"]

    learned = jobs.learn(*onsets(range(3)), ["fight"], settings=Settings(jobs=1, learner=Native(folds=2)))
    scenes, labels = onsets([5, 6])
    assert learned.hypotheses["fight"].form == "scorecard"
    assert "A.paw" in learned.text
    assert jobs.score_events(jobs.detect(scenes, learned.rules), labels, scenes, learned.rules)["fight"].f1 > 0.7


def test_a_drift_across_the_lanes_is_told_in_either_direction():
    random = np.random.default_rng(0)
    heading = np.repeat(random.choice([-0.3, 0, 0, 0.3], (2, 3, 20)), 25, axis=2)
    paths = np.stack([np.cos(heading), np.sin(heading)], axis=-1).cumsum(axis=2)
    scenes, labels = [], []
    for name, own, turned in zip("st", paths, heading, strict=True):
        scenes.append(scene_of({f"car{car}": list(map(tuple, path)) for car, path in enumerate(own)}, name=name))
        for car, drifts in enumerate(turned != 0):
            bouts = np.flatnonzero(np.diff(drifts, prepend=False, append=False)).reshape(-1, 2).tolist()
            labels += [Event(name, "drift", f"car{car}", "", start, stop - 1) for start, stop in bouts]
    learned = jobs.learn(scenes, labels, ["drift"], settings=QUICK)
    assert "change(" in learned.text
    assert learned.scores["drift"].f1 > 0.95


def test_wrong_labels_do_not_hide_a_relation():
    assert recover("named", seed=1, noise=0.05, settings=QUICK).f1 >= 0.9


def test_a_short_rule_for_many_labels_is_kept_though_a_fold_misses_it():
    assert recover("one_of_two", seed=1, noise=0.05).f1 >= 0.9


def test_clingo_agrees_with_the_search():
    scenes, labels = planted("count")
    learned = jobs.learn(scenes, labels, [EVENT], settings=QUICK)
    (option,) = learned.hypotheses[EVENT].options
    assert option.fitted == learned.scores[EVENT]
    assert jobs.detect(scenes[:1], learned.rules, Settings(fast=False)) == jobs.detect(scenes[:1], learned.rules)


def test_modes_ask_for_a_kind_or_rule_it_out(tmp_path):
    scenes, labels = planted("count")
    (modes := tmp_path / "modes.pl").write_text(":- modeb(1, speed(+object,+time,-value)). :- modeb(1, kind(count)).")
    assert "#count" in jobs.learn(scenes, labels, [EVENT], modes=modes, settings=QUICK).logic
    modes.write_text(":- modeb(1, speed(+object,+time,-value)). :- modeb(1, kind(place)).")
    with pytest.raises(HysterError, match=r"counts of others \(the modes do not allow it\)"):
        jobs.learn(scenes, labels, [EVENT], modes=modes, settings=QUICK)
    modes.write_text(":- modeb(1, no_kind(cuont)).")
    with pytest.raises(HysterError, match=r"modes\.pl:1: there is no kind cuont.*count"):
        jobs.learn(scenes, labels, [EVENT], modes=modes, settings=QUICK)


def test_an_event_of_the_background_is_built_on(tmp_path):
    scenes, _ = planted("named")
    dash = "fast(A,T) :- speed(A,T,S), S > 480. happens(dash(A),T) :- fast(A,T), not fast(A,T-1)."
    relay = "happens(e(A,B),T) :- happens(dash(A),T), next_event(dash(B),T,U), A != B."
    labels = [own for own in jobs.detect(scenes, rules_of(f"{dash} {relay}")) if own.event == EVENT]
    (background := tmp_path / "dash.lp").write_text(dash)
    learned = jobs.learn(scenes, labels, [EVENT], background=[background], settings=QUICK)
    assert "next_event(dash(B),T," in learned.logic
    assert learned.scores[EVENT].f1 > 0.98


def game(number):
    """Twelve players stand about. One passes the ball to another, who may be an opponent."""
    random = np.random.default_rng(number)
    places = random.uniform(0, 40, (12, 1, 2)) + random.normal(0, 0.05, (12, 70, 2)).cumsum(axis=1)
    (one, other), thrown = random.choice(12, 2, replace=False).tolist(), int(random.integers(12, 20))
    caught = thrown + int(random.integers(15, 40))
    share = np.clip((np.arange(70) - thrown) / (caught - thrown), 0, 1)[:, None]
    ball = places[one] * (1 - share) + places[other] * share + 0.2
    paths = {f"p{player}": list(map(tuple, path)) for player, path in enumerate(places)} | {
        "ball": list(map(tuple, ball))
    }
    scene = scene_of(paths, f"g{number}")
    labels = [
        Event(scene.name, LABELLED, "", "", 0, 69),
        Event(scene.name, "pass", f"p{one}", f"p{other}", thrown, thrown),
        Event(scene.name, "flight", f"p{one}", f"p{other}", thrown, caught),
        Event(scene.name, "throw", f"p{one}", "", thrown, thrown),
        Event(scene.name, "catch", f"p{other}", "", caught, caught),
    ]
    return replace(scene, clock=replace(scene.clock, fps=10)), labels


def test_sub_events_are_invented_for_a_pass():
    (seen, labels), (unseen, true) = (zip(*map(game, numbers), strict=True) for numbers in (range(40), range(40, 60)))
    learned = jobs.learn(seen, [own for each in labels for own in each], ["pass"], settings=QUICK)
    assert "next_event(pass_to(B),T," in learned.logic
    true = [own for each in true for own in each]
    assert jobs.score_events(jobs.detect(unseen, learned.rules), true, unseen, learned.rules)["pass"].f1 >= 0.85


@pytest.mark.parametrize(
    ("others", "first", "second"), [(["throw", "catch"], "throw", "catch"), ([], "flight_by", "flight_to")]
)
def test_a_bout_of_a_pair_in_a_crowd_runs_from_one_event_to_the_next(others, first, second):
    (seen, labels), (unseen, true) = (zip(*map(game, numbers), strict=True) for numbers in (range(40), range(40, 60)))
    learned = jobs.learn(seen, [own for each in labels for own in each], [*others, "flight"], settings=QUICK)
    assert f"last_event({first}(A),T," in learned.logic
    assert f"next_event({second}(B),T," in learned.logic
    assert learned.hypotheses["flight"].chosen.fitted == learned.scores["flight"]
    true = [own for each in true for own in each]
    assert jobs.score_events(jobs.detect(unseen, learned.rules), true, unseen, learned.rules)["flight"].f1 >= 0.85


def test_among_a_few_objects_a_bout_inside_another_is_not_searched_for_behind_it(monkeypatch):
    gated = []
    monkeypatch.setattr("hyster_ilp.learning.relations.widening.event_gate", lambda task, *_: gated.append(task.event))
    labels = labels_from("on(A,B,T) :- distance(A,B,T,D), D < 600." + lasting("A,B"), wandering(0))
    inner = labels_from("on(A,B,T) :- distance(A,B,T,D), D < 400." + lasting("A,B"), wandering(0))
    labels += [own._replace(event="inner") for own in inner if own.event == "e"]
    learned = jobs.learn(wandering(0), labels, ["e", "inner"], settings=QUICK)
    assert learned.scores["inner"].f1 > 0.98
    assert not gated


def test_whose_turn_it_is_and_how_soon_is_one_condition():
    scenes, labels = zip(*map(game, range(20)), strict=True)
    labels = [own for each in labels for own in each]
    labels += [
        own._replace(event="ready", start=own.start - 8, end=own.end - 1) for own in labels if own.event == "catch"
    ]
    learned = jobs.learn(scenes, labels, ["catch", "ready"], settings=QUICK)
    assert learned.logic.count("next_event(catch(A),T,") == 1
    assert learned.hypotheses["ready"].chosen.fitted == learned.scores["ready"]


@pytest.mark.parametrize(("form", "least"), [("scorecard", 0.9), ("auto", 0.99)])
def test_a_pair_in_a_crowd_is_measured_against_the_ball(form, least):
    scenes = [game(number)[0] for number in range(12)]
    near = "on(A,B,T) :- distance(A,ball,T,D), D < 6000, distance(B,ball,T,E), E < 15000, A != B."
    settings = Settings(learner=Native(folds=0, form=form, conditions=2))
    learned = jobs.learn(scenes, labels_from(near + lasting("A,B"), scenes), ["e"], settings=settings)
    assert ("earns(e(A,B),1," in learned.logic) == (form == "scorecard")
    assert learned.scores["e"].f1 > least


def test_a_pair_at_the_ball_that_is_labelled_in_no_order_gets_a_symmetric_rule():
    scenes, random = [game(number)[0] for number in range(8)], np.random.default_rng(0)
    both_near = "on(A,B,T) :- distance(A,ball,T,D), D < 7000, distance(B,ball,T,E), E < 7000, A < B."
    labels = [
        own._replace(object=own.other, other=own.object) if random.random() < 0.5 else own
        for own in labels_from(both_near + lasting("A,B"), scenes)
    ]
    learned = jobs.learn(scenes, labels, ["e"], settings=QUICK)
    assert learned.rules.is_symmetric("e")
    assert learned.scores["e"].f1 > 0.98


def test_one_message_names_every_event_with_no_rule():
    scenes, labels = zip(*map(game, range(12)), strict=True)
    random = np.random.default_rng(0)
    labels = [own for each in labels for own in each]
    for event, start in (("hum", 5), ("sigh", 40)):  # they never overlap, so one would have to yield to the other
        labels += [Event(own.name, event, f"p{random.integers(12)}", "", start, start + 9) for own in scenes[:2]]
    with pytest.raises(HysterError, match=r"(?s)for hum.*for sigh.*Rules were found for throw\. "):
        jobs.learn(scenes, labels, ["hum", "throw", "sigh"])


def test_with_a_lookahead_rules_on_other_events_need_no_later_tracks():
    seen, labels = zip(*map(game, range(25)), strict=True)
    labels = [own for each in labels for own in each]
    labels += [
        Event.of(own.scene, "kick", own.objects[:1], own.start, own.end) for own in labels if own.event == "pass"
    ]
    labels += [
        own._replace(event="after", start=own.start + 2, end=own.end + 2) for own in labels if own.event == "kick"
    ]
    settings = Settings(learner=Native(folds=0, lookahead=0.5))
    rules, scene = jobs.learn(seen, labels, ["kick", "after"], settings=settings).rules, seen[0]
    whole = jobs.detect([scene], rules)
    assert {own.event for own in whole} == {"kick", "after"}
    for end in sorted({own.start for own in whole}):
        elsewhere = scene.position + 50 * (scene.time > end + 5)[:, None] * scene.owner[:, None]
        changed = jobs.detect([replace(scene, position=elsewhere)], rules)
        assert [own for own in whole if own.start <= end] == [own for own in changed if own.start <= end]


def test_a_window_over_a_measure_of_no_objects_is_written_so_that_it_runs():
    def holds(play):
        lately = np.any([later(play.speed[0], -lag) > 0.45 for lag in range(3, 9)], axis=0)
        return {EVENT: lately & (play.speed > 0.25)}

    scenes, labels = labelled(Planted(holds, lasts=True), np.random.default_rng(0), 12, "s")
    learned = jobs.learn(scenes, labels, [EVENT], settings=QUICK)
    assert "sometime(high_ball_speed,-8,-3,T)" in learned.logic
    assert learned.scores[EVENT].f1 > 0.99


def test_a_scorecard_can_be_asked_for_an_instant_that_is_about_no_named_object():
    made, unseen = simulate(40, seed=0), simulate(20, seed=1)
    settings = Settings(learner=Native(folds=0, form="scorecard"))
    learned = jobs.learn(made.scenes, made.labels, ["collision"], settings=settings)
    assert "earns(collision(A,B),1," in learned.logic
    assert learned.hypotheses["collision"].options[0].fitted == learned.scores["collision"]
    assert library.score(unseen.scenes, learned.rules, unseen.labels)["collision"].f1 > 0.85


def test_the_time_limit_counts_what_came_before_the_search():
    scenes, labels = planted("nearest")
    learned = jobs.learn(scenes, labels, [EVENT], settings=QUICK, started=time.monotonic() - 600)
    assert "time limit" in learned.logic


def test_the_time_limit_leaves_the_best_rule_so_far():
    scenes, labels = planted("nearest")
    learned = jobs.learn(scenes, labels, [EVENT], settings=Settings(learner=Native(folds=0, time_limit=1e-3)))
    assert "time limit" in learned.logic


def test_trains_given_as_facts(tmp_path):
    random = np.random.default_rng(0)
    for number in range(40):
        cars = {f"c{number}_{car}": random.random(2) < 0.5 for car in range(random.integers(1, 4))}
        facts = [f"train(t{number}). {'pos' if any(map(all, cars.values())) else 'neg'}(east(t{number}))."]
        for car, (is_short, is_closed) in cars.items():
            facts += [
                f"car({car}). has_car(t{number},{car}).",
                f"short({car})." * int(is_short),
                f"closed({car})." * int(is_closed),
            ]
        with (tmp_path / f"s{number // 4}.lp").open("a") as file:
            file.write("\n".join(facts))
    scenes, labels = with_labels(read_tracks([tmp_path], QUICK, None), [], ["east"], QUICK)
    learned = jobs.learn(scenes, labels, ["east"], settings=QUICK)
    assert learned.scores["east"].f1 == 1
    for part in ("has_car(A,C)", "short(C)", "closed(C)"):
        assert part in learned.logic
    assert "short(c" in str(library.explain(scenes, learned.rules, jobs.detect(scenes, learned.rules)[0]))


RULES_ON_FACTS = [
    "happens(e(A,B),T) :- likes(A,B), likes(B,A), time(T).",
    "happens(e(A,B),T) :- likes(A,C), likes(B,C), A != B, not tall(C), time(T).",
    "happens(e(A),T) :- tall(A), #count { B : likes(A,B) } >= 2, time(T).",
    "happens(e(A),T) :- likes(A,B), likes(A,C), B != C, not likes(B,C), time(T).",
]


@pytest.mark.parametrize("seed", range(4))
def test_rules_on_ordinary_facts_give_what_stock_clingo_does(tmp_path, seed):
    random = np.random.default_rng(seed)
    facts = " ".join(f"person({own})." + f" tall({own})." * (own in "abd") for own in "abcde")
    facts += " ".join(f"likes({one},{other})." for one, other in permutations("abcde", 2) if random.random() < 0.5)
    (tmp_path / "s.lp").write_text(f"{facts} neg(e).")
    scenes = read_tracks([tmp_path], QUICK, None).scenes
    for text in RULES_ON_FACTS:
        control = clingo.Control()
        control.add(f"{facts} time(0). {text}")
        control.ground()
        events = (own.symbol.arguments[0] for own in control.symbolic_atoms.by_signature("happens", 2))
        expected = {tuple(map(str, own.arguments)) for own in events}
        for fast in (True, False):
            assert {own.objects for own in jobs.detect(scenes, rules_of(text), Settings(fast=fast))} == expected


def test_a_relation_of_many_to_many_is_learned_from_facts(tmp_path):
    random = np.random.default_rng(0)
    for number in range(12):
        likes = {pair for pair in permutations("abcde", 2) if random.random() < 0.4}
        facts = [f"person({own})." for own in "abcde"] + [f"likes({one},{other})." for one, other in sorted(likes)]
        facts += [f"pos(pines({one},{other}))." for one, other in sorted(likes) if (other, one) not in likes]
        (tmp_path / f"s{number}.lp").write_text("\n".join(facts))
    learned = jobs.learn(*with_labels(read_tracks([tmp_path], QUICK, None), [], ["pines"], QUICK), ["pines"])
    assert learned.scores["pines"].f1 == 1
    assert "likes(A,B)" in learned.logic
    assert "not likes(B,A)" in learned.logic


def test_a_label_in_facts_may_have_three_objects():
    (label,) = parse_facts_file("person(a). person(b). cup(x). pos(gives(a,b,x)).", "f.lp", "f").labels
    assert label.objects == ("a", "b", "x")


def test_a_state_with_a_start_and_an_end_can_be_asked_for():
    planted = "happens(start(e(A)),T) :- speed(A,T,S), S >= 150. happens(end(e(A)),T) :- speed(A,T,S), S < 60."
    seen, unseen = wandering(0), wandering(1)
    settings = Settings(learner=Native(form="start_end", folds=0))
    learned = jobs.learn(seen, labels_from(planted, seen), ["e"], settings=settings)
    assert "in_e" not in learned.text
    detected = jobs.detect(unseen, learned.rules)
    assert jobs.score_events(detected, labels_from(planted, unseen), unseen, learned.rules)["e"].f1 > 0.98
    with pytest.raises(HysterError, match="is for events that last"):
        jobs.learn(seen, labels_from("happens(e(A),T) :- speed(A,T,S), S >= 150.", seen), ["e"], settings=settings)
