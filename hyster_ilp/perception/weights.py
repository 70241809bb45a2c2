"""Weights on disk. They are safetensors, which hold only numbers, so loading one runs no code."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import writing
from hyster_ilp.base.ledger import note_input

Tensors = dict[str, torch.Tensor]


def write_tensors(path: Path, tensors: Tensors, notes: Mapping[str, str]) -> None:
    with writing(path) as stream:
        stream.buffer.write(save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, dict(notes)))


def read_tensors(path: Path) -> tuple[Tensors, dict[str, str]]:
    if not path.is_file():
        raise HysterError(f"{path}: no such file of weights.")
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (SafetensorError, OSError):
        raise HysterError(
            f"{path}: is not a whole safetensors file. Other formats of weights can run code, so they are not read."
        ) from None


def fill(network: torch.nn.Module, tensors: Tensors, source: object, what: str) -> None:
    """Give a network its weights, if they are the right ones."""
    for name, own in network.state_dict().items():
        if name not in tensors:
            raise HysterError(f"{source}: these are not weights for {what}: they have no {name}.")
        if tensors[name].shape != own.shape:
            found, wanted = ("×".join(map(str, tensor.shape)) or "one number" for tensor in (tensors[name], own))
            raise HysterError(
                f"{source}: the weights have the wrong shape for {what}: {name} is {found}, not {wanted}."
            )
        if not tensors[name].isfinite().all():
            raise HysterError(f"{source}: {name} holds values that are not numbers. Train it again.")
    network.load_state_dict(tensors, strict=False)


def backbone_tensors(source: str) -> Tensors:
    """From a file, or from a model of the Hugging Face hub."""
    if Path(source).exists() or source.endswith(".safetensors"):
        note_input(Path(source))
        return read_tensors(Path(source))[0]

    from huggingface_hub import hf_hub_download

    try:
        return read_tensors(Path(hf_hub_download(source, "model.safetensors")))[0]
    except (OSError, ValueError) as error:
        raise HysterError(
            f"{source}: cannot be downloaded ({type(error).__name__}). Give backbone=FILE, or backbone=null for none."
        ) from None


def choose_device(name: str | None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise HysterError(f"There is no device {name} here. Leave the setting out, or give cpu.") from None
    return device
