"""Any object-detection model of transformers, from the Hugging Face hub or a folder.

Loading runs none of the model's code. Only settings and safetensors are downloaded, and transformers is handed the
tensors, so it never chooses a file of weights to open.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from torchvision.ops import batched_nms, nms

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.ledger import note_input
from hyster_ilp.perception.boxes import SAME_THING, Boxes
from hyster_ilp.perception.detections import Picture
from hyster_ilp.perception.settings import MODEL_FILES, USUAL_CONFIDENCE, model_files
from hyster_ilp.perception.weights import choose_device, read_tensors

_SAME_BOX = 0.8  # the overlap at which boxes of two classes are one: a vehicle is often both a car and a truck
# Some models, such as DETR, divide a box's probability among its classes and "nothing". Their scores run high, and
# this is the least that their authors keep.
_SOFTMAX_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Model:
    source: str
    network: Any
    processor: Any

    def classes(self, names: Sequence[str] = ()) -> dict[int, str]:
        """Those that are named, or else all, by index. They are in lower case with no spaces, for rules to name."""
        own = {index: _plain(label) for index, label in self.network.config.id2label.items()}
        known = [name for name in own.values() if name != "n/a"]  # the gaps in COCO's numbering
        wanted = list(map(_plain, names)) or known
        for name in wanted:
            if name not in known:
                raise HysterError(f"{self.source}: has no class {name}.{suggest(name, known)}")
        return {index: name for index, name in own.items() if name in wanted}

    def detect(self, picture: Picture, labels: Sequence[int], least_confidence: float | None = None) -> Boxes:
        """The boxes whose classes have those indices, one for each thing."""
        inputs = self.processor(images=picture, input_data_format="channels_last", return_tensors="pt")
        with torch.inference_mode():
            outputs = self.network(**inputs.to(self.network.device))
        scores_nothing = outputs.logits.shape[-1] > self.network.config.num_labels
        least = least_confidence or (_SOFTMAX_CONFIDENCE if scores_nothing else USUAL_CONFIDENCE)
        (found,) = self.processor.post_process_object_detection(
            outputs, threshold=least, target_sizes=[picture.shape[:2]]
        )
        corners, scores, label = (found[key].cpu() for key in ("boxes", "scores", "labels"))
        kept = (torch.isin(label, torch.tensor(labels)) & (corners[:, 2:] > corners[:, :2]).all(dim=1)).nonzero()[:, 0]
        kept = kept[batched_nms(corners[kept], scores[kept], label[kept], SAME_THING)]
        kept = kept[nms(corners[kept], scores[kept], _SAME_BOX)]
        return Boxes(corners[kept].double().numpy(), scores[kept].double().numpy(), label[kept].numpy())


def load_model(source: str, device: str | None) -> Model:
    """It is kept for the next video, unless its files change."""
    folder = Path(source) if Path(source).is_dir() else _downloaded(source)
    files = model_files(folder)
    for path in files:
        note_input(path)
    return _loaded(source, folder, tuple(path.stat().st_mtime_ns for path in files), device)


def _plain(label: str) -> str:
    return "_".join(str(label).lower().split())


@lru_cache(1)
def _downloaded(name: str) -> Path:
    try:
        with _quietly():
            return Path(snapshot_download(name, allow_patterns=list(MODEL_FILES)))
    except Exception:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise HysterError(
            f"{name}: is not a folder, and cannot be downloaded from the Hugging Face hub. Check the name.\n"
            f"With no network, run `hf download {name} --local-dir DIR` elsewhere, and give perception.detector=DIR."
        ) from None


@lru_cache(1)
def _loaded(source: str, folder: Path, _written: tuple[int, ...], device_name: str | None) -> Model:
    device = choose_device(device_name)
    weights = [path for path in model_files(folder) if path.suffix == ".safetensors"]
    if not (folder / "config.json").is_file():
        raise HysterError(f"{source}: has no config.json, so it is not a model of transformers.")
    if not weights:
        raise HysterError(
            f"{source}: has no model.safetensors. Other formats of weights can run code, so they are not read."
        )
    tensors = {name: tensor for path in weights for name, tensor in read_tensors(path)[0].items()}
    with _reading(source, "config.json", "does not describe a model that transformers has its own code for"):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if type(config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
        raise HysterError(f"{source}: is a {config.model_type} model, which is not one for object detection.")
    if getattr(config, "quantization_config", None):  # it would choose a library or a kernel to run
        raise HysterError(f"{source}: is quantized, which is not read. Give the model that it was made from.")
    with _reading(source, "preprocessor_config.json", "is missing, or does not describe an image processor"):
        processor = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    if not hasattr(processor, "post_process_object_detection"):
        raise HysterError(f"{source}: its image processor is not one for object detection.")
    with _reading(source, "config.json", "does not describe a network that can be built"):
        network, loading = transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING[type(config)].from_pretrained(
            None,
            config=config,
            state_dict=tensors,
            dtype=torch.float32,
            attn_implementation=None,  # the config could name a kernel to download
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    if unfilled := sorted([*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])]):
        raise HysterError(
            f"{source}: the weights do not fit config.json: {unfilled[0]} is missing or of another shape."
        )
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        _convolve_in_bfloat16(network)
    return Model(source, network.to(device, memory_format=torch.channels_last).eval(), processor)


def _convolve_in_bfloat16(network: torch.nn.Module) -> None:
    """That halves the time. The other layers keep their precision, or boxes would move in steps of several pixels."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.bfloat16()
            layer.register_forward_pre_hook(lambda _, inputs: (inputs[0].bfloat16(),))
            layer.register_forward_hook(lambda _, __, output: output.float())


@contextmanager
def _reading(source: str, file: str, fault: str) -> Iterator[None]:
    try:
        with _quietly():
            yield
    except Exception as error:  # transformers has no error of its own for a bad file
        raise HysterError(f"{source}: {file} {fault}.") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the libraries' progress bars and notes, which are for those who train models."""
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(logging.CRITICAL)
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
