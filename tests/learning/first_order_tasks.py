"""Tasks that no table of conditions on the event's own objects can solve. The tests and a benchmark share them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hyster_ilp.api import jobs
from hyster_ilp.api.settings import Settings
from hyster_ilp.experiments.film import attention_shot, symmetry_shot
from hyster_ilp.experiments.spatial import as_files
from tests.learning.planting import labels_from, wandering

CLOSE = "close(A,B,T) :- distance(A,B,T,D), D < 700.\n"
# The two that the paper prints, and the same for the relations of its first study.
PRINTED = ":- modeb(*, holds_in(topology(#rel, +ent, +ent), +time)).\n:- modeb(*, time(#rel, +time, +time)).\n"
LIKE_PRINTED = (
    ":- modeb(*, holds_in(distance(#rel, +ent, +ent, +ent), +time)).\n"
    ":- modeb(*, holds_in(size(#rel, +ent, +ent), +time)).\n"
)
COLOR = ":- modeb(1, color(+object,#color)).\n"
_STUDIES = {
    "attention": ("att_switch", attention_shot, 20, PRINTED),
    "symmetry": ("symmetric", symmetry_shot, 100, LIKE_PRINTED),
}
_PLANTED = {
    "chain": (
        "happens(e(A,B),T) :- close(A,C,T), color(C,red), close(C,B,T), not close(A,B,T), A != B.",
        ":- modeb(1, close(+object,-object,+time)).\n:- modeb(1, close(+object,+object,+time)).\n" + COLOR,
    ),
    "numeric chain": (
        "happens(e(A,B),T) :- distance(A,C,T,D), D < 600, color(C,red), distance(C,B,T,E), E < 900, A != B.",
        ":- modeb(1, distance(+object,-object,+time,-value)).\n" + COLOR,
    ),
}
NAMES = [*_STUDIES, *_PLANTED]


@dataclass
class FirstOrderTask:
    event: str
    seen: tuple
    unseen: tuple
    modes: Path
    background: Path

    def learn(self, learner):
        settings = Settings(tolerance=0, learner=learner)
        return jobs.learn(*self.seen, [self.event], modes=self.modes, background=[self.background], settings=settings)

    def f1(self, rules):
        scenes, labels = self.unseen
        detected = jobs.detect(scenes, rules)
        return jobs.score_events(detected, labels, scenes, rules, Settings(tolerance=0))[self.event].f1


def first_order_task(name, folder, seed=0):
    if name in _STUDIES:
        event, generate, count, modes = _STUDIES[name]
        random = np.random.default_rng(seed)
        parts = [as_files(folder / part, [generate(random) for _ in range(count)], "numeric", random) for part in "ab"]
    else:
        event, (planted, modes) = "e", _PLANTED[name]
        parts = [(own, labels_from(CLOSE + planted, own)) for own in map(wandering, (2 * seed, 2 * seed + 1))]
    (folder / "modes.pl").write_text(modes)
    (folder / "background.lp").write_text(CLOSE if name == "chain" else "")
    return FirstOrderTask(event, *parts, folder / "modes.pl", folder / "background.lp")
