"""Fitting the simulator's physics to one scene's tracks.

A step is believed when it agrees with a neighbour, as free motion would. That leaves out collisions and the tracker's
jumps alike, with no need to tell them apart, and with no rule or label.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.camera import CAMERA, FPS
from hyster_ilp.domains.clevrer.dynamics.physics import FRAME, FRICTION, RADII, RESTITUTION, Points, as_points, coasted
from hyster_ilp.domains.clevrer.dynamics.view import depths
from hyster_ilp.domains.clevrer.vocabulary import look_of
from hyster_ilp.scene.scene import Scene

# Lengths are in floor units, and speeds in the annotations' units.
MOST_OBJECTS, MOST_FRAMES = 12, 1000  # every pair is checked in every frame of every run
STRIDE = 5  # frames between states, where the tracks are that fine
_COARSEST = 12  # frames between samples. Further apart, a whole approach can fall between two
_FEWEST_STATES = 4  # three steps are the least from which noise can be told from friction
_MOVING = 0.2  # a speed, or a change of one, that is clear of the tracks' noise
_FASTEST = 8.0  # far above the speed of any launch, so a faster step is a jump of the tracker's
_LAUNCH_SPEED, _LATEST_ENTRY, _MIDDLE = 2.85, 125, -0.8  # CLEVRER launches its objects together, towards the middle
_TOLERANCE, _TOLERANCE_PER_NOISE = 0.02, 3.0  # two steps agree if their speeds are this close, plus so many noises
_GROWTH_OF_NOISE = (20 / 6) ** 0.5  # from the second differences of positions to the third
_EXACT, _LOOSE = 0.001, 0.003  # mean misfits of speed: of our own physics, and of any other
_FRICTION_SPREAD = 0.002  # how much objects of one shape differ
_NEAR = 0.8  # between centres: objects that are closer may touch before the next state

# Past any of these, the physics does not describe the scene, and it is refused.
_MOST_NOISE = 0.8  # of a speed
_MOST_FORCE = 0.05  # a steady change of speed in each step, which means that an object is steered
_LEAST_FRICTION = -0.025  # below 0, an object speeds up by itself
_FAR_OUTSIDE = 1.5  # the view
_MOST_FAULTY = 0.2  # the share of samples that lie so far outside, overlap or jump

# Fitted by `python -m benchmarks.dynamics constants`: restitution and liveliness, and a blow's scatter about them.
BOUNCE, _BOUNCE_SCATTER = np.array([0.0, 0.13]), 0.25
_BOUNCE_SPREAD = np.array([0.1, 0.02])  # between scenes


@dataclass(frozen=True)
class Fit:
    """States are by time and object, and NaN where they are not known. Frames are the simulator's."""

    frames: Ints  # of the states
    position: Points
    velocity: Points  # NaN also just after a blow, which only the physics can follow
    radius: Floats  # this and the next three are by object
    friction: Floats
    angular: Bools  # whether it has faces and corners, whose bearing the tracks do not give
    glimpsed: Bools  # seen too briefly to measure, so that its velocity is a guess
    blows: Floats  # rows of a closing speed and a restitution
    restitution: float
    liveliness: float
    noise: float  # of a speed measured over one step
    looseness: float  # 0 for tracks that follow our physics exactly, and 1 for those that only resemble it


def frames_per_step(scene: Scene) -> float:
    return scene.clock.step * FPS / (scene.clock.fps or FPS)


def floor_points(scene: Scene) -> Points:
    return as_points(CAMERA.to_floor(scene.position[:, :2]) if scene.space == "2d" else scene.position)


def fit(scene: Scene) -> Fit:
    """Raises an error for a scene that this physics does not describe."""
    frames, position = _states(scene)
    shapes = _shapes(scene)
    radius, usual = (np.array([table[shape] for shape in shapes]) for table in (RADII, FRICTION))
    span = float(np.diff(frames).mean())
    _check_layout(position, span)
    position, steps = _without_strays(position, span)
    distance = _distances(position)
    crowded = np.asarray((distance < _NEAR).any(axis=2))
    moving = np.minimum(np.abs(steps[1:]), np.abs(steps[:-1])) > _MOVING
    free = moving & ~(crowded[:-2] | crowded[1:-1] | crowded[2:])

    def misfits(friction: Floats) -> Points:
        """How far each step's velocity is from what the step before it leads to."""
        return steps[1:] - coasted(steps[:-1], friction, span)

    # A wrong friction, or a force, gives the same misfit twice in a row. Noise does not.
    misfit = misfits(usual)
    change = np.abs(np.diff(misfit, axis=0)) / _GROWTH_OF_NOISE
    jitter = _typical(change[free[1:] & free[:-1]], np.median, _TOLERANCE)
    looseness = np.interp(_typical(np.abs(misfit[free]).clip(max=0.1), np.mean, _LOOSE), [_EXACT, _LOOSE], [0, 1])
    steady = (change < _TOLERANCE / 2 + _TOLERANCE_PER_NOISE * jitter) & free[1:] & free[:-1]
    friction = usual + _extra_friction(steps[:-2], misfit[:-1], steady, span, jitter)
    misfit = misfits(friction)
    noise = _typical(np.abs(misfit[free]), np.median, _TOLERANCE)
    forced = (np.abs(misfit[:-1]) > _MOST_FORCE + _TOLERANCE_PER_NOISE * jitter) & steady
    is_steered = forced.sum() > max(_FEWEST_STATES, steady.sum() / 2)
    if is_steered or (noise > _MOST_NOISE and free.sum() > 2 * _FEWEST_STATES) or friction.min() < _LEAST_FRICTION:
        raise _unlike("do not slide as CLEVRER's do")

    noise = min(noise, 2 * jitter + _TOLERANCE)  # in a short track, the median may be a jump
    arriving, leaving = _velocities(steps, np.abs(misfit) < _TOLERANCE + _TOLERANCE_PER_NOISE * noise, friction, span)
    velocity = _believed(position, steps, arriving, leaving, crowded, friction, span)
    velocity[np.abs(velocity) < noise] = 0
    glimpsed = np.isin(np.arange(len(shapes)), scene.owner) & ~np.isfinite(steps).any(axis=0)
    velocity[:, glimpsed] = _guessed(position[:, glimpsed], frames, friction[glimpsed])
    blows = _blows(arriving, leaving, distance, friction, span)
    bounce = _bounce(blows, float(looseness))
    angular = np.array(shapes) == "cube"
    return Fit(frames, position, velocity, radius, friction, angular, glimpsed, blows, *bounce, noise, float(looseness))


def _typical(values: Floats, average: Callable[[Floats], np.floating], otherwise: float) -> float:
    return float(average(values)) if len(values) > 2 else otherwise


def _distances(position: Points) -> Floats:
    return np.asarray(np.abs(position[:, :, None] - position[:, None]) + np.diag(np.full(position.shape[1], np.nan)))


def _states(scene: Scene) -> tuple[Ints, Points]:
    """The samples about `STRIDE` frames apart, counted back from the last."""
    per_step, count = frames_per_step(scene), scene.clock.count
    if len(scene.objects) > MOST_OBJECTS or (count - 1) * per_step > MOST_FRAMES:
        raise HysterError(f"Roll-outs take scenes of up to {MOST_OBJECTS} objects and {MOST_FRAMES // FPS} seconds.")
    stride = max(round(STRIDE / per_step), 1)
    times = np.arange((count - 1) % stride, count, stride)
    if len(times) < _FEWEST_STATES or per_step > _COARSEST:
        raise HysterError(
            f"The scene has too few samples to fit its motion. It needs {_FEWEST_STATES}, "
            f"from {STRIDE / FPS:g} to {_COARSEST / FPS:g} seconds apart."
        )
    position = np.full((count, len(scene.objects)), np.nan, dtype=complex)
    position[scene.time, scene.owner] = floor_points(scene)
    return np.rint(times * per_step).astype(np.int64), position[times]


def _shapes(scene: Scene) -> list[str]:
    shapes = [look_of(scene, index)[-1] for index in range(len(scene.objects))]
    if unknown := [name for name, shape in zip(scene.objects, shapes, strict=True) if shape not in RADII]:
        raise HysterError(f"Roll-outs need each object's shape: {', '.join(RADII)}. Object {unknown[0]} is none.")
    return shapes


def _check_layout(position: Points, span: float) -> None:
    seen, speeds = np.isfinite(position), np.abs(np.diff(position, axis=0)) / (span * FRAME)
    if not np.isfinite(speeds).any():
        raise HysterError("The scene has too few samples to fit its motion: no object is seen twice in a row.")
    faults = {
        "lie outside CLEVRER's view": depths(position[seen]).min(axis=1) < -_FAR_OUTSIDE,
        "pass through one another": (_distances(position)[seen] < RADII["sphere"]).any(axis=1),
        "move faster than CLEVRER's do": speeds[np.isfinite(speeds)] > _FASTEST,
    }
    for fault, samples in faults.items():
        if np.mean(samples) > _MOST_FAULTY:
            raise _unlike(fault)


def _unlike(fault: str) -> HysterError:
    return HysterError(f"The physics does not fit this scene: its objects {fault}. Roll-outs need CLEVRER-like tracks.")


def _without_strays(position: Points, span: float) -> tuple[Points, Points]:
    """The positions, less those that are far from the rest of their track; and the velocity in each step."""
    steps = np.diff(position, axis=0) / (span * FRAME)
    steps[np.abs(steps) > _FASTEST] = np.nan
    joined = np.pad(np.isfinite(steps), [(1, 1), (0, 0)])
    return np.where(joined[1:] | joined[:-1] | ~joined.any(axis=0), position, np.nan), steps


def _extra_friction(steps: Points, misfit: Points, used: Bools, span: float, jitter: float) -> Floats:
    """Each object's, beyond that of its shape. It is drawn towards none as far as the track is short or noisy."""
    loss = np.where(used, -(misfit * np.exp(-1j * np.angle(steps))).real / span, 0)
    return np.asarray(loss.sum(axis=0) / (used.sum(axis=0) + 0.1 + (jitter / span / _FRICTION_SPREAD) ** 2))


def _velocities(steps: Points, agrees: Bools, friction: Floats, span: float) -> tuple[Points, Points]:
    """At each state, the velocity by the believed steps just before it, and by those just after it."""
    unknown = np.full((1, steps.shape[1]), np.nan)
    with_earlier, with_later = np.pad(agrees, [(1, 0), (0, 0)]), np.pad(agrees, [(0, 1), (0, 0)])
    steps = np.where(with_earlier | with_later, steps, np.nan)

    def carried(shift: int, linked: Bools) -> Points:
        neighbour = coasted(np.roll(steps, shift, axis=0), friction, shift * span)
        # The simulator slows a body before it moves it, so a step's velocity is that of half a frame past its middle.
        return coasted(np.where(linked, (2 * steps + neighbour) / 3, steps), friction, (shift * span - 1) / 2)

    return np.concatenate([unknown, carried(1, with_earlier)]), np.concatenate([carried(-1, with_later), unknown])


def _believed(
    position: Points, steps: Points, arriving: Points, leaving: Points, crowded: Bools, friction: Floats, span: float
) -> Points:
    velocity = np.where(np.isfinite(arriving), arriving, leaving)
    # A track begins with its first step, for want of a better.
    begins = np.isnan(velocity[:-1]) & np.isnan(np.pad(steps[:-1], [(1, 0), (0, 0)], constant_values=np.nan))
    velocity[:-1][begins] = coasted(steps, friction, -(span + 1) / 2)[begins]
    # With nothing near to strike it, an object keeps its course through a jump.
    alone = np.isfinite(position[1:]) & ~crowded[1:] & ~crowded[:-1]
    for time in np.flatnonzero((alone & np.isnan(velocity[1:])).any(axis=1)).tolist():
        lacking = alone[time] & np.isnan(velocity[time + 1])
        velocity[time + 1, lacking] = coasted(velocity[time], friction, span)[lacking]
    return velocity


def _guessed(position: Points, frames: Ints, friction: Floats) -> Points:
    """An object that appears at the edge is coming in, and any other is at rest."""
    entering = (depths(position).min(axis=-1) < _NEAR / 2) & (np.arange(len(position)) > 0)[:, None]
    launched = _LAUNCH_SPEED * np.exp(1j * np.angle(_MIDDLE - position))
    velocity = coasted(launched, friction, np.minimum(frames, _LATEST_ENTRY)[:, None])
    return np.where(np.isfinite(position), entering * velocity, np.nan)


def _blows(arriving: Points, leaving: Points, distance: Floats, friction: Floats, span: float) -> Floats:
    """Rows of a closing speed and a restitution, for each step in which just two near objects trade momentum."""
    before, after = coasted(arriving[:-1], friction, span / 2), coasted(leaving[1:], friction, -span / 2)
    kick = after - before
    struck = np.abs(kick) > _MOVING
    time, a, b = np.nonzero(np.triu(struck[:, :, None] & struck[:, None] & (distance[:-1] < 2 * _NEAR)))
    normal = np.exp(1j * np.angle(kick[time, b] - kick[time, a]))
    closing, parting = (((speeds[time, a] - speeds[time, b]) / normal).real for speeds in (before, -after))
    balanced = (np.abs(kick[time, a] + kick[time, b]) < 0.5 * np.abs(kick[time, a])) & (closing > _MOVING)
    return np.column_stack([closing[balanced], parting[balanced] / closing[balanced]])


def _bounce(seen: Floats, looseness: float) -> tuple[float, float]:
    """Restitution and liveliness: those of all scenes, corrected by this one's blows as far as they can be trusted."""
    design = np.column_stack([np.ones(len(seen)), seen[:, 0]])
    trust = ((0.01 + looseness * _BOUNCE_SCATTER) / _BOUNCE_SPREAD) ** 2
    usual = looseness * BOUNCE + (1 - looseness) * np.array([RESTITUTION, 0])
    change = np.linalg.solve(design.T @ design + np.diag(trust), design.T @ (seen[:, 1] - design @ usual))
    restitution, liveliness = (usual + change).tolist()
    return restitution, liveliness
