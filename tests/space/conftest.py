import pytest


@pytest.fixture(scope="session")
def calculi(clevrer):
    return clevrer.parent / "calculi"
