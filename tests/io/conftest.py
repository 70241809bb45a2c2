import os
import warnings
from pathlib import Path

import pytest


@pytest.fixture
def save(tmp_path):
    """Write a file in the scratch folder."""

    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return path

    return write


@pytest.fixture
def quietly():
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("HYSTER_DATA", ""))
    if "HYSTER_DATA" not in os.environ or not (folder / "formats").is_dir():
        pytest.skip("needs real data: set HYSTER_DATA to the folder that holds formats/")
    return folder
