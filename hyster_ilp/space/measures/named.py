"""The built-in measures. Each docstring is the measure's entry in the reference.

One that declares no `reach` looks at the whole recording.
"""

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.scene.scene import REGION, region_names
from hyster_ilp.space.measures.registry import ACCELERATION, ANGLE, LENGTH, SHARE, SPEED, measure
from hyster_ilp.space.measures.vectors import along, angle_between, dot, length
from hyster_ilp.space.track import Track


@measure(LENGTH, reach=(0, 0))
def x(a: Track) -> Floats:
    """The centre's first coordinate."""
    return np.asarray(a.position()[0])


@measure(LENGTH, reach=(0, 0))
def y(a: Track) -> Floats:
    """The centre's second coordinate."""
    return np.asarray(a.position()[1])


@measure(SPEED, reach=(0, 1))
def speed(a: Track) -> Floats:
    """How far A moves from T to T+1."""
    return length(a.velocity())


@measure(ACCELERATION, reach=(1, 1))
def acceleration(a: Track) -> Floats:
    """The size of the change in A's velocity at T."""
    return length(_kick(a))


@measure(ACCELERATION, reach=(1, 1))
def speed_gain(a: Track) -> Floats:
    """A's speed after T, less its speed before T."""
    return length(a.velocity()) - length(a.velocity(-1))


@measure(ANGLE, scale=1, reach=(1, 1))
def turn(a: Track) -> Floats:
    """The angle between A's directions of travel before and after T."""
    return angle_between(a.velocity(-1), a.velocity())


@measure(LENGTH, symmetric=True, reach=(0, 0))
def distance(a: Track, b: Track) -> Floats:
    """The distance between the centres."""
    return length(_gap(a, b))


@measure(LENGTH, symmetric=True, reach=(1, 1))
def closest_approach(a: Track, b: Track) -> Floats:
    """The least distance from T-1 to T+1, along straight paths between the samples."""
    gap = _gap(a, b)
    return np.fmin(_nearest(gap, _gap(a, b, -1) - gap), _nearest(gap, _gap(a, b, 1) - gap))


@measure(LENGTH, symmetric=True, reach=(1, 0))
def projected_approach(a: Track, b: Track) -> Floats:
    """The least distance from T to T+1, had both kept the velocity that they arrived with."""
    gap = _gap(a, b)
    return _nearest(gap, gap - _gap(a, b, -1))


@measure(LENGTH, symmetric=True, reach=(1, 0))
def imminent_approach(a: Track, b: Track) -> Floats:
    """As `projected_approach`, over the half step for which T is still the nearest sample."""
    gap = _gap(a, b)
    return _nearest(gap, (gap - _gap(a, b, -1)) / 2)


@measure(LENGTH, symmetric=True, reach=(1, 1))
def hidden_approach(a: Track, b: Track) -> Floats:
    """The least distance within a step of T, along the arriving path continued or the leaving path traced back."""
    gap = _gap(a, b)
    return np.fmin(_nearest(gap, gap - _gap(a, b, -1)), _nearest(gap, gap - _gap(a, b, 1)))


@measure(SPEED, symmetric=True, reach=(1, 0))
def closing_speed(a: Track, b: Track) -> Floats:
    """How much the distance falls from T-1 to T."""
    return length(_gap(a, b, -1)) - length(_gap(a, b))


@measure(SPEED, symmetric=True, reach=(0, 1))
def parting_speed(a: Track, b: Track) -> Floats:
    """How much the distance grows from T to T+1."""
    return length(_gap(a, b, 1)) - length(_gap(a, b))


@measure(SPEED, symmetric=True, reach=(0, 1))
def relative_speed(a: Track, b: Track) -> Floats:
    """The size of the difference between the velocities from T to T+1."""
    return length(a.velocity() - b.velocity())


@measure(ANGLE, scale=1, symmetric=True, reach=(0, 1))
def course_difference(a: Track, b: Track) -> Floats:
    """The angle between the directions of travel from T to T+1."""
    return angle_between(a.velocity(), b.velocity())


@measure(SPEED, reach=(0, 1))
def approach_speed(a: Track, b: Track) -> Floats:
    """A's own speed towards B from T to T+1."""
    return along(a.velocity(), _gap(a, b))


@measure(ACCELERATION, symmetric=True, reach=(1, 1))
def push(a: Track, b: Track) -> Floats:
    """How hard the two accelerate apart at T, along the line of centres."""
    return along(_kick(b) - _kick(a), _gap(a, b))


@measure(ACCELERATION, symmetric=True, reach=(1, 1))
def mutual_push(a: Track, b: Track) -> Floats:
    """The lesser of the two objects' accelerations away from each other at T."""
    gap = _gap(a, b)
    return np.minimum(along(_kick(b), gap), -along(_kick(a), gap))


@measure(SHARE, symmetric=True, reach=(1, 1))
def push_alignment(a: Track, b: Track) -> Floats:
    """The share of their relative acceleration that is a push: 1 straight apart, -1 straight together."""
    kick = _kick(b) - _kick(a)
    return along(kick, _gap(a, b)) / length(kick)


@measure(SPEED, steady=True)
def mean_speed(a: Track) -> Floats:
    """The mean of `speed`, over all the time that A is in view."""
    return a.summary(speed, "mean")


@measure(LENGTH, symmetric=True, steady=True)
def mean_distance(a: Track, b: Track) -> Floats:
    """The mean distance, over all the time that both are in view."""
    return a.summary(distance, "mean", b)


@measure(LENGTH, symmetric=True, steady=True)
def least_distance(a: Track, b: Track) -> Floats:
    """The least distance, over all the time that both are in view."""
    return a.summary(distance, "min", b)


@measure(LENGTH, symmetric=True, steady=True)
def greatest_distance(a: Track, b: Track) -> Floats:
    """The greatest distance, over all the time that both are in view."""
    return a.summary(distance, "max", b)


@measure(SHARE, symmetric=True, steady=True)
def shared_view(a: Track, b: Track) -> Floats:
    """The share of the time that either is in view in which both are."""
    both = a.summary(distance, "count", b)
    return both / (a.times_seen() + b.times_seen() - both)


@measure(SPEED, symmetric=True, steady=True, slow=True)
def mean_relative_speed(a: Track, b: Track) -> Floats:
    """The mean of `relative_speed`, over all the time that both are in view."""
    return a.summary(relative_speed, "mean", b)


@measure(SPEED, slow=True, reach=(3, 3))
def pace(a: Track) -> Floats:
    """A's speed in a straight line from T-3 to T+3, which jitter affects less."""
    return length(a.drift(3))


@measure(SPEED, slow=True, reach=(20, 20))
def long_pace(a: Track) -> Floats:
    """The same from T-20 to T+20, or as much of that as A is in view for."""
    return length(a.drift(20))


@measure(SPEED, slow=True)
def cruising_pace(a: Track) -> Floats:
    """The same from T-40 to T+40, leaving out the steps that are over four times A's median one."""
    return length(a.cruise(40))


@measure(SPEED, slow=True, reach=(5, 5))
def forward_speed(a: Track) -> Floats:
    """A's velocity from T-1 to T+1, along the way that it goes from T-5 to T+5."""
    return along(a.drift(1), a.drift(5))


@measure("times", slow=True)
def burst(a: Track) -> Floats:
    """A's speed from T-1 to T+1 over its median speed, up to 1,000."""
    return np.minimum(length(a.drift(1)) / a.usual_speed(), 1000)


@measure(SPEED, symmetric=True, slow=True, reach=(20, 20))
def relative_pace(a: Track, b: Track) -> Floats:
    """The size of the difference between the velocities from T-20 to T+20."""
    return length(a.drift(20) - b.drift(20))


@measure("sizes", symmetric=True, needs="height", reach=(0, 0))
def relative_distance(a: Track, b: Track) -> Floats:
    """The distance over the mean diagonal of the two boxes, which perspective affects less."""
    return 2 * distance(a, b) / sum(np.hypot(own.number("width"), own.number("height")) for own in (a, b))


@measure(LENGTH, symmetric=True, needs="_x", reach=(0, 0))
def part_distance(a: Track, b: Track, p: str, q: str) -> Floats:
    """From A's body part P to B's body part Q."""
    return length(b.part(q) - a.part(p))


@measure(LENGTH, needs="_x", reach=(0, 0))
def nearest_part(a: Track, b: Track, p: str) -> Floats:
    """From A's body part P to the nearest of B's."""
    return np.asarray(np.fmin.reduce([part_distance(a, b, p, q) for q in b.part_names or [p]]))


@measure(LENGTH, symmetric=True, needs="_x", reach=(0, 0))
def body_gap(a: Track, b: Track) -> Floats:
    """The least distance between a body part of A and one of B."""
    return np.asarray(np.fmin.reduce([nearest_part(a, b, p) for p in a.part_names or [""]]))


@measure(LENGTH, symmetric=True, needs="_x", reach=(0, 0))
def body_span(a: Track, p: str, q: str) -> Floats:
    """From A's body part P to its own part Q."""
    return part_distance(a, a, p, q)


@measure(SPEED, needs="_x", slow=True, reach=(2, 2))
def body_motion(a: Track) -> Floats:
    """The mean speed of A's body parts, each in a straight line from T-2 to T+2."""
    speeds = np.array([length(a.part(name, 2) - a.part(name, -2)) / 4 for name in a.part_names or [""]])
    return np.asarray(np.nansum(speeds, axis=0) / (~np.isnan(speeds)).sum(axis=0))


@measure(SHARE, needs="_x", slow=True, reach=(0, 0))
def visibility(a: Track) -> Floats:
    """The tracker's mean confidence in A's body parts. A lost one counts as 0, and one with no confidence as 1."""
    return np.asarray(np.mean([a.trust(name) for name in a.part_names or [""]], axis=0))


@measure(LENGTH, names=region_names, reach=(0, 0))
def region_distance(a: Track, region: str) -> Floats:
    """From A's centre to the edge of the region P. It is below 0 inside."""
    return a.number(REGION + region)


def _gap(a: Track, b: Track, offset: int = 0) -> Floats:
    return b.position(offset) - a.position(offset)


def _kick(a: Track) -> Floats:
    return a.velocity() - a.velocity(-1)


def _nearest(start: Floats, move: Floats) -> Floats:
    """The least distance from the origin to the segment from `start` to `start + move`."""
    share = np.clip(-dot(start, move) / np.maximum(dot(move, move), np.finfo(float).tiny), 0, 1)
    return length(start + share * move)
