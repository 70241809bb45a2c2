import pytest

from hyster_ilp.api.perceiving import render
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.perception.extra import require_vision


@pytest.fixture(scope="session")
def vision():
    try:
        require_vision()
    except HysterError:
        pytest.skip("needs the vision extra: make test EXTRAS=dev,vision")


@pytest.fixture(scope="session")
def filmed(vision, tmp_path_factory):
    """A simulation, and a video of each of its scenes."""
    simulation = simulate(3, seed=7, step=1)
    return simulation, render(simulation.scenes, tmp_path_factory.mktemp("filmed") / "videos")


@pytest.fixture(scope="session")
def clips(vision, clevrer):
    return clevrer.with_name("clevrer-clips")
