"""Damaged input gets a result or a short message, and never a traceback."""

import json
import struct
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from hyster_ilp.api.reading import read_tracks
from hyster_ilp.base.errors import HysterError, HysterWarning
from tests.fuzzing import TARGETS, damaged


@pytest.fixture(scope="module", autouse=True)
def scratch(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("fuzzing")):
        yield


def refusal(target, text):
    with warnings.catch_warnings(action="ignore", category=HysterWarning):
        try:
            TARGETS[target].use(text)
        except HysterError as error:
            return str(error)
    return ""


@pytest.mark.parametrize("target", TARGETS)
@given(random=st.randoms(use_true_random=True))
def test_damaged_input(target, random):
    assert len(refusal(target, damaged(random, TARGETS[target].texts())).splitlines()) <= 2


def test_an_attribute_with_the_name_of_a_column_of_ours_is_converted():
    assert not refusal("table", "frame,object,x,y,frame_step,fps\n0,a,1,2,long,fast\n1,a,1,2,long,fast\n")


@pytest.mark.parametrize(
    "text", ["time,id,x,y\n1e308,a,1,2\n0.5,a,2,2\n1.0,a,3,2\n", "frame,object,x,y\n0,a,1e308,2\n1,a,0,2\n"]
)
def test_a_number_too_large_to_compute_with(text):
    assert refusal("table", text).startswith("tracks.csv: holds a number too large")


def test_a_frame_that_no_clock_can_hold():
    annotation = json.loads(TARGETS["json"].texts()[-1])
    annotation["motion_trajectory"][0]["frame_id"] = 2**63
    assert "a frame is not a whole number" in refusal("json", json.dumps(annotation))


def test_a_relation_between_an_object_and_a_value():
    assert refusal("modes", ":- modeb(1, holds_in(topology(#relation,+object,-value), +time)).").startswith(
        "modes.pl:1"
    )


def test_a_matlab_file_that_crashes_its_reader():
    savemat("gaze.mat", {"ETdata": {"pos": np.ones((3, 6))}})
    content = Path("gaze.mat").read_bytes()
    doubles = struct.pack("<II", 9, 3 * 6 * 8)  # the type and length of the numbers
    assert doubles in content
    Path("gaze.mat").write_bytes(content.replace(doubles, struct.pack("<II", 0, 3 * 6 * 8)))
    with pytest.raises(HysterError, match="cannot be read as a MATLAB file"):
        read_tracks(["gaze.mat"])
