"""Sound inputs for each parser that we wrote, and ways to damage them."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hyster_ilp.api import answering, facts, jobs
from hyster_ilp.api.converting import convert
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_labels, read_tracks
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.files import shipped
from hyster_ilp.base.limits import Limits
from hyster_ilp.domains.clevrer.formats.questions import read_questions, write_answers, write_questions
from hyster_ilp.domains.clevrer.formats.tracks import write_sim
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.learning.bias.modes import parse_modes
from hyster_ilp.learning.engines.sheet import Predicate, Sheet
from hyster_ilp.learning.engines.theories import read_theory
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.task import make_task
from hyster_ilp.logic.rule_file import RuleFile
from tests.helpers import random_scene
from tests.io.test_as_saved import LABELS, TRACKS
from tests.learning.planting import labels_from, wandering

SETTINGS = Settings(jobs=1, limits=Limits(seconds=1))
_TOKEN = re.compile(r'"[^"\n]*"|-?\d+(?:\.\d+)?|\w+|\s+|.')
_NUMBERS = f"0 -1 1 2 0.5 -0.0 1e9 1e18 1e308 1e999 1e-320 2147483647 -2147483648 {2**63} {'9' * 5000} nan inf"
_OTHERS = ["", " ", "\n", "\0", "é", "٣", "²", "\ufeff", "null", "true", "[]", "{}", '""', "()", "(" * 2000, "a" * 5000]
_OTHERS += list("\"'\\,.;:()[]{}<>%#_-+*/=|&@$X")


def damaged(random, texts):
    """One of the texts with a few tokens changed, often for others of the same sort, so that it still parses."""
    tokens = _TOKEN.findall(random.choice(texts))
    donor = _TOKEN.findall(random.choice(texts))
    for _ in range(random.choice([1, 1, 1, 2, 2, 4])):
        at, length = random.randrange(len(tokens)), random.choice([1, 1, 2, 3, 5, 12])
        start, token = random.randrange(len(donor)), tokens[at]
        alike = [own for own in donor if _sort(own) == _sort(token)] or [token]
        number = random.choice(_NUMBERS.split())
        length, new = random.choice(
            [
                *[(1, [random.choice(alike)])] * 4,
                *[(1, [f'"{number}"' if token[:1] == '"' else number])] * 2,
                (1, [random.choice(_OTHERS)]),
                (0, [random.choice(_OTHERS)]),
                (length, [""]),
                (0, tokens[at : at + length]),
                (length, donor[start : start + length]),
                (len(tokens), [""]),
            ]
        )
        tokens[at : at + length] = new
    return "".join(tokens)


def _sort(token):
    return token[-1:].isdigit(), token[:1].islower(), token[:1].isupper(), token[:1] == '"', token.isspace()


class Target(NamedTuple):
    texts: Callable[[], list[str]]
    use: Callable[[str], object]  # in a scratch folder


def _saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


@cache
def _simulation():
    return simulate(2, seed=5, step=25), load_rules(["refined"]), simulate(1, seed=5)


def _question_file():
    write_questions(Path("questions.json"), _simulation()[2].questions[-2:] + _simulation()[2].questions[:1])
    return [Path("questions.json").read_text()]


def _answer_file(text):
    _, rules, made = _simulation()
    replies = answering.answer(made.scenes, read_questions(_saved("questions.json", text)), rules, SETTINGS)
    write_answers(Path("answers.json"), [(reply.question, reply.answer) for reply in replies])


def _ask(text):
    _, rules, made = _simulation()
    question, *choices = text.split("\n")
    answering.ask(made.scenes[0], question, rules, choices, SETTINGS)


_FACTS = [
    "entity(a, rectangle(point(385,66),244,271)). entity(b, circle(_,5), vector(1,0)). topology(ntpp,b,a).\n"
    "holds_in(topology(any(dc,ec),a,c), 426). -holds_in(size(same,a,b),426). pos(symmetric). color(a,red).",
    "detection(id(0), frame(1), class(person), rectangle(point(0,0),2,3)). gazepoint(frame(1), point(1,1)).\n"
    "gazepoint(frame(2), point(9,1)). neg(happens(look(0),2)). pos(look(0),1,1). topology(dc,center(0),gaze).",
    "entity(p, polygon([point(0,0),point(4,0),point(0,3.5)])). entity(s, segment(point(0,0),point(1,1))).\n"
    "holds_in(entity(q, point(1,2)), t1). holds_in(topology(dc,p,'A b'), t2). time(consecutive,t1,t2).",
    "entity(i, interval(1,5)). entity(j, interval). time(before,i,j). entity(b, sphere(point(0,0,1),2)).",
]
_RULES = [
    '#const near = 620. assumes(step,1). assumes(scale(distance),100). assumes(name(hit),"Hit").\n'
    "happens(hit(A,B),T) :- distance(A,B,T,D), D <= near, A < B, not holdsAt(met(A,B),T).\n"
    "initiates(hit(A,B),met(A,B)) :- object(A), object(B). assumes(symmetric(hit),true).",
    "fast(A,T) :- speed(A,T,S), |S*2 - 1|/3 > 10. happens(start(run(A)),T) :- fast(A,T), fast(A,T-1), color(A,red).\n"
    "happens(end(run(A)),T) :- on_camera(A,T), not fast(A,T+K), K = 0..2. initially(run(A)) :- fast(A,1).",
    "happens(crowd,T) :- time(T), N = #sum { 2,A : on_camera(A,T) }, N**2 >= 4. #defined x/1. p(1;2). :- p(3).\n"
    "happens(e(A,B),T) :- holds_in(topology(dc,center(A),B),T), time(consecutive,S,T), on_camera(A,S).",
    'assumes(bridge,2). assumes(smooth,1). assumes(region(nest),"0 0 1 0 1 1"). assumes(fitted_on,"1:3 a").\n'
    'assumes(homography,"1 0 0 0 1 0 0 0 1"). happens(in(A),T) :- in_region(A,nest,T).',
]
_MODES = [
    ":- modeh(1, happens(e(+object,+object), +time)).\n:- modeb(1, distance(+object,+object,+time,-value)).\n"
    ":- modeb(*, color(+object,#color)).\n:- modeb(1, next_time(+time,-time)).\n:- modeb(1, window(-2,0)).",
    ":- modeb(2, holds_in(topology(#relation,+object,-object), +time)).\n:- modeb(1, time(consecutive,-time,+time))."
    "\n:- modeb(1, speed(+object,+time,-value)).\n:- modeb(1, named(+object,#object)).",
]
_PLANTED = "happens(e(A,B),T) :- distance(A,B,T,D), D < 700, speed(A,T,S), S >= 100."
_TABLES = [
    *map("".join, TRACKS.values()),
    "scene,frame,object,x,y,z,width,height,heading,nose_x,nose_y,color,fps,roll_out,frame_step,space\n"
    "s,0,a,1,2,3,1,1,0.5,1,1,red,25,,2,3d\ns,2,a,2,2,3,1,1,0.5,,,blue,25,,2,3d\ns,4,b,2,2,3,,,,,,red,25,,2,3d\n",
]
_XML = [
    '<annotations><meta><task><name>v</name><size>9</size></task></meta><track id="0" label="car">'
    '<box frame="0" outside="0" xtl="0" ytl="0" xbr="4" ybr="2" rotation="9"><attribute name="a">b</attribute></box>'
    '<box frame="2" outside="1" xtl="1" ytl="0" xbr="5" ybr="2"/></track><track id="1" label="eye">'
    '<points frame="1" outside="0" points="1,2;3,4"/></track></annotations>',
    '<dataset name="d"><frame number="0"><objectlist><object id="0"><orientation>90</orientation>'
    '<box h="2" w="3" xc="4" yc="5"/><hypothesislist><hypothesis><movement>walking</movement></hypothesis>'
    '</hypothesislist></object><object id="1"><orientation>0</orientation><box h="2" w="3" xc="1" yc="5"/></object>'
    '</objectlist><grouplist><group id="0"><members>0,1</members><hypothesislist><hypothesis>'
    "<situation>joining</situation><context>meeting</context></hypothesis></hypothesislist></group></grouplist>"
    "</frame></dataset>",
]


def _json_tracks():
    made = _simulation()[0]
    write_sim(Path("sim.json"), replace(made.scenes[0], variants={}), [])
    coco = {
        "videos": [{"id": 1, "name": "v", "fps": 5}],
        "images": [{"id": frame, "video_id": 1, "frame_id": frame} for frame in (0, 1)],
        "annotations": [
            {"image_id": own, "instance_id": 3, "category_id": 1, "bbox": [own, 0, 2, 2]} for own in (0, 1)
        ],
        "categories": [{"id": 1, "name": "cat"}],
    }
    seen = {"object_id": 0, "location": [1, 2, 0.2], "inside_camera_view": True}
    annotation = {
        "object_property": [{"object_id": 0, "color": "red", "material": "metal", "shape": "cube"}],
        "motion_trajectory": [{"frame_id": frame, "objects": [seen]} for frame in (0, 1)],
        "collision": [{"frame_id": 1, "object_ids": [0, 0]}],
    }
    return [Path("sim.json").read_text(), json.dumps(coco), json.dumps(annotation)]


def _detect_in(name, text):
    rules = load_rules([_saved("rules.lp", "happens(start(on(A)),T) :- on_camera(A,T), not speed(A,T,0).")])
    tracks = read_tracks([_saved(name, text)], SETTINGS)
    jobs.detect(tracks.scenes, rules, SETTINGS)
    convert([name], Path("converted.csv"))


def _labels(text):
    read_labels([_saved("a.tsv", text)], read_tracks([_saved("a.csv", "".join(TRACKS["csv"]))]).scenes)


def _rules(text):
    rules = load_rules([_saved("rules.lp", text)])
    for fast in (True, False):
        jobs.detect([random_scene(1)], rules, replace(SETTINGS, fast=fast))
    load_rules([_saved("again.lp", rules.text())])


@cache
def _task():
    scenes = wandering(0, 2)
    return make_task(
        "e", scenes, labels_from(_PLANTED, scenes), RuleFile(""), [], SETTINGS.tolerance, interpolate=False
    )


def _engine_output():
    return [
        "event(V0) :- close_holds(V0,V1,now), speed_at_least(V1,before_1,80), different(V0,V1), object(V0).\nevent(3).",
        "event(A,T,S) :-\n    close_holds(A,_,T), speed_at_least(A,S,-5).  % by hand",
    ]


def _read_theory(text):
    predicates = [Predicate("close_holds", 2), Predicate("speed_at_least", 1, (80,))]
    return read_theory(text, Sheet(predicates, [], 1, 1, ("now", "before_1")), "FastLAS returned")


TARGETS = {
    "question": Target(
        lambda: ["\n".join([own.text, *own.choices.values()]) for own in _simulation()[0].questions], _ask
    ),
    "question file": Target(_question_file, _answer_file),
    "modes": Target(
        lambda: [*_MODES, shipped("mode_declarations", "motion.pl").read_text()],
        lambda text: Problem(_task(), parse_modes(text, "modes.pl")).tables,
    ),
    "facts to check": Target(lambda: _FACTS, lambda text: facts.check(_saved("facts.lp", text), 0.5)),
    "facts as tracks": Target(lambda: _FACTS, lambda text: _detect_in("facts.lp", text)),
    "rules": Target(lambda: _RULES, _rules),
    "engine output": Target(_engine_output, _read_theory),
    "table": Target(lambda: _TABLES, lambda text: _detect_in("tracks.csv", text)),
    "json": Target(_json_tracks, lambda text: _detect_in("tracks.json", text)),
    "xml": Target(lambda: _XML, lambda text: _detect_in("tracks.xml", text)),
    "labels": Target(
        lambda: [*map("".join, LABELS.values()), "scene,event,object,start,end\na,sit,Zoë,0,2\n"], _labels
    ),
}
