import os
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from hyster_ilp.api.demo import write_simulation
from hyster_ilp.cli.main import main
from hyster_ilp.domains.clevrer.simulator import simulate

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=2000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI installs everything that can be installed, so there a skip means that something is broken."""
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("not_installable"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def clevrer():
    folder = Path(os.environ.get("HYSTER_DATA", "")) / "clevrer"
    if "HYSTER_DATA" not in os.environ or not folder.is_dir():
        pytest.skip("needs real data: set HYSTER_DATA to the folder that holds clevrer/")
    return folder


@pytest.fixture(scope="session")
def simulation():
    return simulate(40, seed=3)


@pytest.fixture(scope="session")
def simulated(simulation, tmp_path_factory):
    """The same scenes, on disk."""
    folder = tmp_path_factory.mktemp("simulated")
    write_simulation(folder, simulation)
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def hyster(capsys, monkeypatch, tmp_path):
    """Run the command in a scratch folder. Unless `fails` is set, it must succeed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["hyster", *map(str, arguments)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main()
        outcome = Outcome(stop.value.code or 0, *capsys.readouterr())
        assert bool(outcome.status) == fails, outcome
        return outcome

    return run
