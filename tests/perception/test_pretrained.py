"""Loading models of transformers. These are tiny and random; test_street.py runs a real one."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterError
from hyster_ilp.perception.settings import PerceptionSettings

LABELS = {0: "Lab mouse", 1: "feeder"}


@pytest.fixture(scope="module")
def saved(vision, tmp_path_factory):
    """A YOLOS that takes the middle of any picture for a mouse, with a score of 0.8."""
    import torch
    from transformers import YolosConfig, YolosForObjectDetection, YolosImageProcessor

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    network = YolosForObjectDetection(
        YolosConfig(**sizes, image_size=[32, 32], num_detection_tokens=3, id2label=LABELS)
    )
    with torch.no_grad():
        for head, bias in (
            (network.class_labels_classifier, torch.tensor([0.8, 0.1, 0.1]).log()),
            (network.bbox_predictor, 0),
        ):
            head.layers[-1].weight.zero_()
            head.layers[-1].bias[:] = bias
    folder = tmp_path_factory.mktemp("saved")
    network.save_pretrained(folder)
    YolosImageProcessor(size={"shortest_edge": 32, "longest_edge": 64}).save_pretrained(folder)
    return folder


@pytest.fixture
def model(saved, tmp_path):
    """A copy in the folder that commands run in, beside a video."""
    from hyster_ilp.perception.video import write_video

    write_video(tmp_path / "cage.mp4", [np.zeros((48, 64, 3), dtype=np.uint8)] * 5, (64, 48), 25)
    return shutil.copytree(saved, tmp_path / "mice")


def perceive(hyster, *arguments, out="tracks.csv", fails=False):
    return hyster("perceive", "cage.mp4", "--out", out, "perception.detector=mice", *arguments, fails=fails)


def configure(model, **changes):
    path = model / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_model_in_a_folder_gives_tracks_of_its_own_classes(hyster, model):
    outcome = perceive(hyster, "perception.confidence=0.7", "--overlay", "shown.mp4")
    assert "cage: 1 object in 5 frames: lab_mouse_1" in outcome.out
    assert not outcome.err
    row = next(csv.DictReader(Path("tracks.csv").read_text().splitlines()))
    assert [float(row[key]) for key in ("x", "y", "width", "height")] == [32, 24, 32, 24]
    assert Path("shown.mp4").is_file()


def test_scores_and_classes_choose_what_is_tracked(hyster, model):
    assert "looks for lab_mouse, feeder" in perceive(hyster, fails=True).err  # 0.8 is unsure for a model like DETR
    only_feeders = perceive(hyster, "perception.confidence=0.7", "perception.classes=[feeder]", fails=True)
    assert "looks for feeder." in only_feeders.err
    assert "Did you mean feeder?" in perceive(hyster, "perception.classes=[feder]", fails=True).err


def test_no_output_replaces_a_models_file(hyster, model):
    Path("link.csv").symlink_to(model / "config.json")
    assert "is an input" in perceive(hyster, out="link.csv", fails=True).err


def test_a_model_that_scores_each_class_apart(vision, tmp_path):
    import torch
    from transformers import RTDetrImageProcessor, RTDetrResNetConfig, RTDetrV2Config, RTDetrV2ForObjectDetection

    from hyster_ilp.perception.pretrained import load_model

    torch.manual_seed(0)
    backbone = RTDetrResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[2, 3, 4])
    sizes = dict.fromkeys(("encoder_hidden_dim", "encoder_ffn_dim", "d_model", "decoder_ffn_dim"), 32)
    channels = {"encoder_in_channels": [8] * 3, "decoder_in_channels": [32] * 3}
    config = RTDetrV2Config(
        backbone_config=backbone, decoder_layers=2, num_queries=4, id2label=LABELS, **sizes, **channels
    )
    network = RTDetrV2ForObjectDetection(config)
    with torch.no_grad():
        network.model.decoder.class_embed[-1].weight.zero_()
        network.model.decoder.class_embed[-1].bias[:] = torch.tensor([0.3, 0.6]).logit()
    network.save_pretrained(tmp_path)
    RTDetrImageProcessor(size={"height": 64, "width": 64}).save_pretrained(tmp_path)
    boxes = load_model(str(tmp_path), "cpu").detect(np.zeros((48, 64, 3), dtype=np.uint8), [0, 1])
    assert set(boxes.label) == {1}
    assert boxes.confidence == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: (model / "model.safetensors").rename(model / "pytorch_model.bin"), "can run code"),
        (lambda model: (model / "model.safetensors").write_bytes(b"cut"), "not a whole safetensors file"),
        (lambda model: (model / "config.json").unlink(), "has no config.json"),
        (lambda model: (model / "config.json").write_text("{"), "config.json does not describe a model"),
        (lambda model: (model / "preprocessor_config.json").unlink(), "preprocessor_config.json is missing"),
        (lambda model: configure(model, model_type="vit"), "not one for object detection"),
        (lambda model: configure(model, num_hidden_layers=2), "do not fit config.json"),
        (lambda model: configure(model, intermediate_size=16), "do not fit config.json"),
        (lambda model: configure(model, quantization_config={"quant_method": "fp8"}), "is quantized"),
    ],
)
def test_a_bad_model_is_refused(hyster, model, spoil, cause):
    spoil(model)
    message = perceive(hyster, fails=True).err
    assert cause in message
    assert len(message.splitlines()) <= 2


def test_code_that_comes_with_a_model_is_not_run(hyster, model):
    (model / "own.py").write_text("open('ran', 'w').close()")
    own = {"AutoConfig": "own.Config", "AutoModelForObjectDetection": "own.Network"}
    configure(model, auto_map=own, attn_implementation="no such kernel", transformers_weights="adapter_model.bin")
    perceive(hyster, "perception.confidence=0.7")
    configure(model, model_type="own")
    assert "transformers has its own code for" in perceive(hyster, fails=True).err
    assert not Path("ran").exists()


def test_a_failed_download_says_how_to_work_without_a_network(vision, monkeypatch):
    from hyster_ilp.perception import pretrained

    def fail(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(pretrained, "snapshot_download", fail)
    with pytest.raises(HysterError, match=r"hf download lab/mice --local-dir DIR.*perception.detector=DIR"):
        pretrained.load_model("lab/mice", "cpu")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"detector": "cocco"}, "Did you mean coco?"),
        ({"detector": "./missing/folder"}, "by its folder"),
        ({"detector": "coco", "weights": "coco.safetensors"}, "perception.detector=DIR"),
        ({"classes": ["dog"]}, "perception.detector=coco"),
    ],
)
def test_settings_that_cannot_be_meant(settings, cause):
    with pytest.raises(HysterError, match=cause):
        PerceptionSettings(**settings)
