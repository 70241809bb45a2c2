"""Labels made by a known rule, for a learner to recover."""

from functools import cache

import numpy as np

from hyster_ilp.api import jobs
from hyster_ilp.api.settings import Settings
from hyster_ilp.scene.events import Event
from tests.helpers import rules_of, scene_of


@cache
def wandering(seed, scenes=30, objects=4, steps=30):
    """Objects that drift at changing speeds, and sometimes leave early."""
    random, made = np.random.default_rng(seed), []
    for number in range(scenes):
        pushes = random.normal(0, 0.07, (objects, steps, 2))
        velocity = np.apply_along_axis(np.convolve, 1, pushes, 0.8 ** np.arange(8))[:, :steps]
        points = random.uniform(0, 1.5, (objects, 1, 2)) + velocity.cumsum(axis=1)
        ends = random.integers(steps // 2, 2 * steps, objects)
        paths = {
            name: [tuple(point) if time < end else None for time, point in enumerate(path)]
            for name, path, end in zip("abcdefgh", points, ends, strict=False)
        }
        colors = tuple(random.choice(["red", "blue", "green"], objects).tolist())
        made.append(scene_of(paths, f"s{1000 * seed + number}", attributes={"color": colors}))
    return made


def labels_from(text, scenes):
    coded = [Event(scene.name, "labelled", "", "", 0, scene.clock.last) for scene in scenes]
    return coded + jobs.detect(scenes, rules_of(text))


def recovery(planted, learner=None, scenes=30, **options):
    """The F1 of the learned rule for the event `e`, against the planted one, on scenes that it has not seen."""
    settings = Settings(tolerance=0, **({"learner": learner} if learner else {}))
    seen, unseen = wandering(0, scenes), wandering(1)
    rules = jobs.learn(seen, labels_from(planted, seen), ["e"], settings=settings, **options).rules
    return jobs.score_events(jobs.detect(unseen, rules), labels_from(planted, unseen), unseen, rules, settings)["e"].f1


def lasting(objects=""):
    """Rules by which the event `e` is under way wherever `on` holds."""
    event, now, before = (
        f"e({objects})" if objects else "e",
        *(f"on({objects}{',' * bool(objects)}{time})" for time in ("T", "T-1")),
    )
    return f"happens(start({event}),T) :- {now}. happens(end({event}),T) :- {before}, time(T), not {now}."
