"""Fitting, on learn/, the constants that all scenes share."""

from dataclasses import fields, replace

import numpy as np
from sklearn.linear_model import LogisticRegression, QuantileRegressor

from benchmarks.generated_questions import collisions_by_scene, cut_short
from hyster_ilp.domains.clevrer.dynamics.fitting import STRIDE, fit
from hyster_ilp.domains.clevrer.dynamics.physics import FRAME, as_points
from hyster_ilp.domains.clevrer.dynamics.roll_outs import HORIZON, SPREAD, Request, Spread, roll_out
from hyster_ilp.domains.clevrer.dynamics.view import margins
from hyster_ilp.domains.clevrer.questions.near_misses import collision_signs
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import Samples

_SCENES_FOR_SPREAD, _SCENES_FOR_DRAG = 1000, 100
_LEAST_CHANCE, _LEAST_GAIN = 0.01, 0.004


def print_constants(scenes: list[Scene], labels: Events) -> None:
    print("Friction of all but spheres, DRAG, SQUARE_DRAG:", _slowing(scenes[:_SCENES_FOR_DRAG]).round(4))
    closing, restitution = np.concatenate([fit(scene).blows for scene in scenes]).T
    bounce = _median_fit(np.column_stack([np.ones_like(closing), closing]), restitution)
    scatter = np.std(restitution - bounce[0] - bounce[1] * closing)
    print(f"BOUNCE, from {len(closing):,} blows: {bounce.round(2)}, with a scatter of {scatter:.2f}")
    print("COLLISION_ODDS:", _collision_odds(scenes, labels).round(1))
    print(_spread(scenes[:_SCENES_FOR_SPREAD], labels))


def _median_fit(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    return QuantileRegressor(alpha=0, fit_intercept=False).fit(design, values).coef_


def _slowing(scenes: list[Scene]) -> np.ndarray:
    rows = []
    for scene in scenes:
        for index, shape in enumerate(scene.attributes["shape"]):
            speed = np.abs(np.diff(as_points(scene.position[scene.owner == index]))) / (STRIDE * FRAME)
            mean, loss = (speed[1:] + speed[:-1]) / 2, -np.diff(speed) / STRIDE
            free = (mean > 0.2) & (np.abs(loss) < 0.03)
            rows += [(shape != "sphere", v, v**2, lost) for v, lost in zip(mean[free], loss[free], strict=True)]
    return _median_fit(np.array(rows)[:, :3], np.array(rows)[:, 3])


def _collision_odds(scenes: list[Scene], labels: Events) -> np.ndarray:
    samples, collisions = Samples(scenes), collisions_by_scene(scenes, labels)
    true = {
        (first + hit.objects[0], first + hit.objects[1])
        for scene, first in zip(scenes, samples.first_track.tolist(), strict=True)
        for hit in collisions[scene.name]
    }
    rows, signs = collision_signs(samples)
    collides = [(a, b) in true for a, b, _ in rows.tolist()]
    return LogisticRegression(C=1e4, fit_intercept=False, max_iter=1000).fit(signs, collides).coef_[0]


def _spread(scenes: list[Scene], labels: Events) -> Spread:
    """One sweep, for the log-likelihood of the collisions that follow a cut.

    Each scene is simulated from the cut, as for a prediction. It is also simulated from just before its first
    collision, as for a counterfactual.
    """
    collisions, (shortened, _) = collisions_by_scene(scenes, labels), cut_short(scenes, labels)
    requests, past, coming = [], [], []
    for scene, margin in zip(shortened, margins(Samples(shortened)), strict=True):
        fitted, hits, cut = fit(scene), collisions[scene.name.split()[0]], scene.clock.last
        never = np.full((len(scene.objects), len(fitted.frames), len(scene.objects)), np.inf)
        first = min(hit.frame for hit in hits)
        for diverges, known in [(np.inf, cut), *[(first - STRIDE, first)] * (first < cut)]:
            requests.append(Request(scene, fitted, margin, None, np.full(len(never), float(diverges)), never))
            past.append({hit.objects for hit in hits if hit.frame <= known})
            coming.append({hit.objects for hit in hits if known < hit.frame <= cut + HORIZON})

    def loss(spread: Spread) -> float:
        total, runs = 0.0, AnswerSettings().runs
        for courses, before, after in zip(roll_out(requests, runs, spread), past, coming, strict=True):
            for pair in after.union(*(course.touches for course in courses)) - before:
                chance = sum(course.runs for course in courses if pair in course.touches) / runs
                total -= np.log(max(chance if pair in after else 1 - chance, _LEAST_CHANCE))
        return total / len(requests)

    best, least = SPREAD, loss(SPREAD)
    for name in (item.name for item in fields(Spread)):
        for factor in (1.5, 1 / 1.5):
            start = best
            while (
                value := loss(tried := replace(best, **{name: round(getattr(best, name) * factor, 3)}))
            ) < least - _LEAST_GAIN:
                best, least = tried, value
            if best is not start:
                break
        print(f"  {name}: {getattr(best, name)}, for a loss of {least:.3f} a scene", flush=True)
    return best
