import json
import shutil
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from hyster_ilp.api.training import load_recipe, train
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.progress import listener
from hyster_ilp.domains.clevrer.vision.stills import rendered_stills
from hyster_ilp.domains.clevrer.vocabulary import LOOKS

TINY = ["frames=1", "objects=4", "test_frames=1"]
QUICK = {
    "fast": [*TINY, "epochs=30", "batch=4", "crop=64"],
    "mask_rcnn": [*TINY, "objects=2", "epochs=20", "batch=1", "crop=64", "backbone=null"],
    "mapper": [*TINY, "epochs=24", "batch=4", "shrink=8", "backbone=null"],
}


@pytest.fixture(scope="module")
def trained(vision, tmp_path_factory):
    return {name: train(load_recipe(name, QUICK[name]), tmp_path_factory.mktemp(name)) for name in QUICK}


@pytest.mark.parametrize("network", QUICK)
def test_the_loss_falls(trained, network):
    losses = trained[network].losses
    assert fmean(losses[-3:]) < 0.8 * fmean(losses[:3])


def test_trained_weights_load_and_run(trained):
    import torch

    from hyster_ilp.domains.clevrer.vision.parser import load_trained

    (still,) = rendered_stills(range(1), 0, 4)
    mapper, detector = (load_trained(name, str(trained[name].weights), "cpu") for name in ("mapper", "mask_rcnn"))
    with torch.inference_mode():
        found, places = detector.detect(still.picture), mapper.locate(still.picture, still.masks)
    assert found.masks.shape == (len(found.centre), 320, 480)
    assert found.belief.shape == (len(found.centre), len(LOOKS))
    assert np.square(places[:, :2] - still.floor).mean() < 0.8 * np.square(still.floor).mean()


def test_the_mapper_has_the_papers_recipe():
    recipe = load_recipe("mapper")
    assert (recipe.frames, recipe.epochs, recipe.learning_rate, recipe.batch) == (4 * 3000, 5, 1e-4, 8)
    assert (recipe.shrink, recipe.annealed) == (1, False)


def test_a_resumed_run_ends_as_an_unbroken_one(trained, hyster):
    def interrupt(what, finished, _):
        if (what, finished) == ("Training", 9):
            raise KeyboardInterrupt

    token = listener.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(load_recipe("fast", [*QUICK["fast"], "checkpoint_every=0"]), Path("run"))
    listener.reset(token)
    assert "seed=0, not 1" in hyster("train", "fast", "--out", "run", *QUICK["fast"], "seed=1", fails=True).err
    assert "resumed after 9" in hyster("train", "fast", "--out", "run", *QUICK["fast"]).out
    assert json.loads(Path("run/result.json").read_text())["losses"] == pytest.approx(trained["fast"].losses, rel=1e-4)


@pytest.mark.parametrize(
    ("network", "override", "message"),
    [
        ("maskrcnn", "seed=1", "Did you mean mask_rcnn"),
        ("fast", "+epoch=1", "Did you mean epochs"),
        ("fast", "crop=100", "multiple of 32"),
        ("mapper", "clevrer=data", "have no positions"),
    ],
)
def test_a_wrong_recipe_is_refused(network, override, message):
    with pytest.raises(HysterError, match=message):
        load_recipe(network, [override])


def test_released_proposals_mark_the_real_frames(clips, clevrer, tmp_path):
    from hyster_ilp.domains.clevrer.vision.proposals import proposal_stills

    for number in ("00000", "00001"):
        shutil.copy(clips / "video_00000.mp4", tmp_path / f"video_{number}.mp4")
        shutil.copy(clevrer / "proposal_00000_frame_9.json", tmp_path / f"proposal_{number}.json")
    (still,), (_,) = proposal_stills(tmp_path, 4, 4, 0)
    red, green, blue = still.picture[still.masks[list(still.looks).index(LOOKS.index(("blue", "metal", "sphere")))]].T
    assert blue.mean() > 1.3 * max(red.mean(), green.mean())
