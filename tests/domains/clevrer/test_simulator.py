from itertools import islice

import numpy as np

from hyster_ilp.domains.clevrer.dynamics.physics import Bodies, roll
from hyster_ilp.domains.clevrer.episodes import episodes
from hyster_ilp.domains.clevrer.simulator import simulate


def test_the_seed_alone_decides_what_happens():
    clean, noisy, other = simulate(3, seed=1), simulate(5, seed=1, noise=0.02), simulate(3, seed=2)
    assert clean.labels == noisy.labels[: len(clean.labels)]
    assert clean.questions == noisy.questions[: len(clean.questions)]
    assert not np.array_equal(clean.scenes[0].position, noisy.scenes[0].position)
    assert [label[1:] for label in clean.labels] != [label[1:] for label in other.labels]


def test_a_collision_keeps_momentum_and_loses_energy():
    bodies = Bodies(
        np.array([[0, 0.6 + 0j]]), np.array([[2, 0j]]), np.full((1, 2), 0.2), np.zeros((1, 2)), np.zeros((1, 2))
    )
    motion = roll(bodies, 6)
    assert motion.collisions.tolist() == [[0, 4, 0, 1]]
    np.testing.assert_allclose(motion.speed[0, 4], [0.6, 1.4], rtol=0.02)


def test_removing_an_object_that_touches_nothing_changes_nothing():
    checked = 0
    for episode in islice(episodes(0), 20):
        touched = {index for hit in episode.actual.collisions for index in hit.objects}
        for index in set(range(len(episode.looks))) - touched:
            assert episode.without[index].collisions == episode.actual.collisions
            checked += 1
    assert checked
