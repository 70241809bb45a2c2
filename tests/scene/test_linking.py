import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.scene.linking import link


def crowd(seed, objects=12, samples=60, missing=0.0):
    """Objects that cross a square in straight lines, each over its own stretch of time."""
    random = np.random.default_rng(seed)
    start, velocity = random.uniform(0, 100, (objects, 2)), random.normal(0, 0.7, (objects, 2))
    first = random.integers(0, samples // 2, objects)
    time, owner = np.nonzero(np.arange(samples)[:, None] >= first)
    kept = (random.random(len(time)) >= missing) | (time < first[owner] + 2)
    time, owner = time[kept], owner[kept]
    return time, start[owner] + velocity[owner] * time[:, None] + random.normal(0, 0.03, (len(time), 2)), owner


def same_partition(found, truth):
    return len(set(zip(found, truth, strict=True))) == len(set(found)) == len(set(truth))


def test_crowds_are_linked_through_crossings_and_absences():
    breaks = links = 0
    for seed in range(20):
        time, position, owner = crowd(seed, missing=0.1)
        found = link(time, position)
        assert found.max() + 1 == 12
        order = np.lexsort([time, owner])
        goes_on = np.diff(owner[order]) == 0
        breaks += (goes_on & (np.diff(found[order]) != 0)).sum()
        links += goes_on.sum()
    assert breaks / links < 0.005


@given(st.integers(0, 1000), st.sampled_from([1e-3, 1, 640]), st.sampled_from([1, 5]))
def test_units_and_row_order_do_not_matter(seed, unit, step):
    time, position, _ = crowd(seed, objects=5, samples=12)
    order = np.random.default_rng(seed).permutation(len(time))
    assert same_partition(link(time[order] * step + 7, position[order] * unit + 50), link(time, position)[order])


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(-3, 3), st.integers(-3, 3), st.integers(0, 1)), max_size=25))
def test_an_object_has_one_kind_and_one_place_at_a_time(rows):
    time, x, y, kinds = np.array(rows, dtype=int).reshape(-1, 4).T
    owner = link(time, np.column_stack([x, y]).astype(float), kinds=kinds)
    assert len(set(zip(owner, time, strict=True))) == len(rows)
    assert len(set(zip(owner, kinds, strict=True))) == len(set(owner)) == owner.max(initial=-1) + 1


def test_a_long_absence_or_a_jump_starts_a_new_object():
    time = np.array([0, 1, 2, 3, 30, 31, 32, 33])
    position = np.column_stack([time * 0.1, np.zeros(8)])
    assert link(time, position).tolist() == [0] * 4 + [1] * 4
    assert link(time, position, patience=30).tolist() == [0] * 8
    assert link(np.arange(8), position, reach=1).tolist() == [0] * 4 + [1] * 4
