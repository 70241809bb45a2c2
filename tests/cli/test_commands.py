import json

import pytest


def test_the_demo_learns_compares_and_answers(hyster, tmp_path):
    printed = hyster("demo", "--out", "demo").out
    assert all(part in printed for part in ("happens(collision(A,B),T)", "hand-written", "counterfactual"))
    assert "hand-written" in (tmp_path / "demo" / "report.html").read_text(encoding="utf-8")
    scored = json.loads(hyster("detect", "demo/test/tracks", "--rules", "demo/collision.lp", "--json").out)
    assert scored["events"]["collision"]["f1"] > 0.93


def test_detect_says_when_the_rules_are_the_default(hyster, simulated):
    track = min((simulated / "tracks").iterdir())
    assert "These are CLEVRER's rules, refined." in hyster("detect", track).out
    assert "CLEVRER" not in hyster("detect", track, "--rules", "refined").out


def test_simulate_takes_its_seed_as_an_option_or_as_a_setting(hyster, tmp_path):
    seeds = {"option": ["--seed", 1], "setting": ["seed=1"], "default": []}
    for folder, seed in seeds.items():
        hyster("simulate", "--out", folder, "--scenes", 1, *seed)
    option, setting, default = ((tmp_path / folder / "events.csv").read_text() for folder in seeds)
    assert option == setting != default


@pytest.mark.parametrize("settings", [[], ["space=2d"]])
def test_simulate_learn_and_answer(hyster, tmp_path, settings):
    hyster("simulate", "--out", "data", "--scenes", 30)
    hyster("learn", "data/tracks", "--labels", "data/events.csv", "--event", "collision", "--out", "rule.lp", *settings)
    # The rule records its space, and the shipped rules and the tracks follow it.
    summary = hyster(
        *("answer", "data/tracks", "--questions", "data/questions.json", "--out", "answers.json", "--json"),
        *("--rules", "hyster2", "--rules", "rule.lp"),
    )
    assert json.loads(summary.out)["accuracy"]["descriptive"]["per_question"] > 0.85
    first = json.loads((tmp_path / "answers.json").read_text())[0]
    assert first["scene_index"] == 0
    assert first["questions"][0].keys() == {"question_id", "answer"}
    assert first["questions"][-1]["choices"][0].keys() == {"choice_id", "answer"}


@pytest.mark.parametrize("space", ["3d", "2d"])
@pytest.mark.parametrize("name", ["hyster0", "hyster1", "hyster2", "learned"])
def test_every_shipped_rule_set_detects(hyster, simulated, name, space):
    outcome = hyster(
        "detect",
        simulated / "tracks",
        "--labels",
        simulated / "events.csv",
        "--rules",
        name,
        f"space={space}",
        "--json",
    )
    events = json.loads(outcome.out)["events"]
    assert events.keys() == {"collision", "entry", "exit", "move", "stop", *["motion"] * (name == "learned")}
    assert min(events["collision"]["f1"], events["entry"]["f1"]) > 0.6


def test_detect_writes_what_learn_reads(hyster, simulated):
    hyster("detect", simulated / "tracks", "--out", "events.csv")
    learned = hyster("learn", simulated / "tracks", "--labels", "events.csv", "--event", "exit", "--json")
    assert json.loads(learned.out)["events"]["exit"]["f1"] == 1


def test_ask_and_facts(hyster, simulation, simulated):
    name = simulation.scenes[0].name
    count = len(simulation.scenes[0].objects)
    assert hyster("ask", simulated / "tracks", "how many objects are there", "--scene", name).out == f"{count}\n"
    assert "on_camera(0,0)." in hyster("facts", simulated / "tracks" / f"sim_{name}.json").out


def test_detect_says_why_and_why_not(hyster, simulation, simulated):
    scene = ["--scene", simulation.scenes[0].name]
    summary = json.loads(hyster("detect", simulated / "tracks", *scene, "--rules", "hyster2", "--why", "--json").out)
    assert len(summary["why"]) == sum(own["count"] for own in summary["events"].values())
    hit = next(own for own in summary["why"] if own["event"] == "collision")
    assert [line["constant"] for line in hit["reasons"][0]["conditions"]] == ["contact", "jolt", "other_jolt", ""]
    asked = [*scene, "--rules", "hyster2", "--why-not", f"collision({hit['other']}, {hit['object']})", "--frame"]
    assert "It was detected" in hyster("detect", simulated / "tracks", *asked, hit["start"]).out
    assert "NO  " in hyster("detect", simulated / "tracks", *asked, (hit["start"] + 60) % 120).out
    assert "The nearest miss, in scene" in hyster("detect", simulated / "tracks", "--why-not", "collision").out


def test_detect_totals_durations_and_scores_on_an_attribute(hyster, tmp_path):
    rows = (f"{2 * time},{time / 5},a,{x},0,{'out' if x else 'home'}" for time, x in enumerate([0, 1, 1, 1, 0, 1]))
    (tmp_path / "t.csv").write_text("\n".join(["frame,time,object,x,y,place", *rows]))
    rule = "happens(start(out(A)),T) :- {}. happens(end(out(A)),T) :- x(A,T,0)."
    for condition, scores in (("x(A,T,1000)", ["1.000"] * 3), ("place(A,T,out)", [])):
        (tmp_path / "r.lp").write_text(rule.format(condition))
        table = hyster("detect", "t.csv", "--rules", "r.lp").out.splitlines()
        assert table[0].split()[:4] == ["event", "count", "frames", "seconds"]
        assert table[1].split() == ["out", "2", "8", "0.800", *scores]


def test_detect_says_which_rules_went_to_clingo_and_warns_of_fitted_scenes(hyster, tmp_path):
    (tmp_path / "t.csv").write_text("frame,object,x,y\n0,a,0,0\n1,a,1,0")
    (tmp_path / "l.csv").write_text("event,object,start,end\nseen,a,0,0")
    (tmp_path / "r.lp").write_text('assumes(fitted_on,"t").\nhappens(seen(A),0) :- on_camera(A,0).')
    outcome = hyster("detect", "t.csv", "--rules", "r.lp", "--labels", "l.csv", "--json")
    assert json.loads(outcome.out)["sent_to_clingo"] == []
    assert "learned or tuned on 1 of these 1 scene" in outcome.err
    assert "learned or tuned on 1" in hyster("report", "t.csv", "--rules", "r.lp", "--labels", "l.csv").err
    (tmp_path / "r.lp").write_text("{ pick(A) : object(A) } = 1.\nhappens(seen(A),0) :- pick(A).")
    (sent,) = json.loads(hyster("detect", "t.csv", "--rules", "r.lp", "--json").out)["sent_to_clingo"]
    assert (sent["where"], "pick(A)" in sent["rule"], bool(sent["reason"])) == ("r.lp:1", True, True)


def test_report_writes_a_page(hyster, simulated, tmp_path):
    (tmp_path / "mine.lp").write_text("happens(collision(A,B),T) :- distance(A,B,T,D), D < 450.")
    hyster("report", sorted((simulated / "tracks").iterdir())[0], "--against", "mine.lp")
    assert "their distance is under 0.45 units" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_names_from_the_data_stay_data(hyster, tmp_path):
    name = 'x"). happens(evil,0). % é'
    (tmp_path / "t.csv").write_text(
        f'frame,object,x,y\n0,"{name.replace(chr(34), chr(34) * 2)}",0,0\n', encoding="utf-8"
    )
    (tmp_path / "r.lp").write_text("happens(seen(A),T) :- on_camera(A,T).")
    for fast in ("true", "false"):
        hyster("detect", "t.csv", "--rules", "r.lp", "--out", "e.csv", f"fast={fast}")
        assert (tmp_path / "e.csv").read_text(encoding="utf-8").splitlines()[1:] == [
            't,seen,"x""). happens(evil,0). % é",,0,0'
        ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("detect nowhere", "nowhere: no such file"),
        ("detect cut.json", "cut.json:1: not valid JSON"),
        ("detect DATA/questions.json", "not CLEVRER tracks"),
        ("detect DATA/tracks --rules hyster3", "Did you mean hyster"),
        ("detect DATA/tracks --rules empty.lp", "defines no event"),
        ("detect DATA/tracks spase=2d", "no setting spase. Did you mean space?"),
        ("detect DATA/tracks +spase=2d", "no setting spase"),
        ("detect DATA/tracks learner=null", "no learner null"),
        ("detect DATA/tracks ~learner", "learner"),
        ("detect DATA/tracks space=4d", "no space 4d"),
        ("detect DATA/tracks jobs=many", "jobs"),
        ("detect DATA/tracks jobs=0", "jobs"),
        ("facts DATA/tracks --rules rule.lp --out rule.lp", "is an input"),
        ("detect DATA/tracks --out .", "is a folder"),
        ("detect DATA/tracks --why-not colision", "do not define the event colision. Did you mean collision?"),
        ("detect DATA/tracks --why-not collision(1,z)", "no object z"),
        ("detect DATA/tracks --why-not exit(1,2)", "1 object, not 2"),
        ("detect DATA/tracks --why-not exit --frame 900", "no frame 900"),
        ("detect DATA/tracks --frame 9", "--why-not"),
        ("report DATA/tracks --rules rule.lp --out rule.lp", "End the name in .html"),
        ("demo quickly", "quickly is no setting"),
        ("detect space=2d", "Name a file"),
        ("answer DATA/tracks --questions cut.json", "not valid JSON"),
        ("ask DATA/tracks why", "Choose one with --scene"),
        ("ask DATA/tracks", "then the question"),
        ("facts DATA/tracks --scene 1", "no scene 1"),
        ("learn DATA/tracks --event colision", "Did you mean collision?"),
        ("learn DATA/tracks --event collision --modes colision", "Did you mean collision?"),
        ("learn DATA/tracks --event collision --learner naive", "Did you mean native?"),
        ("learn DATA/tracks --event collision learner.beam=0", "learner.beam"),
        ("simulate --out DATA", "is not empty"),
        ("simulate --out new --scenes 0", "1 to 100,000 scenes"),
    ],
)
def test_a_mistake_gets_a_short_message(hyster, simulated, tmp_path, arguments, message):
    (tmp_path / "cut.json").write_text('{"objects": [')
    (tmp_path / "empty.lp").write_text("")
    (tmp_path / "rule.lp").write_text("happens(e,0).")
    outcome = hyster(*(word.replace("DATA", str(simulated)) for word in arguments.split()), fails=True)
    assert message in outcome.err
    assert len(outcome.err.splitlines()) <= 2
    assert (tmp_path / "rule.lp").read_text() == "happens(e,0)."
