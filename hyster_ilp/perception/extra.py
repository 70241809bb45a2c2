"""The libraries that reading video needs, which a plain install leaves out."""

from importlib.util import find_spec

from hyster_ilp.base.errors import HysterError

_MODULES = ("av", "huggingface_hub", "pycocotools", "safetensors", "timm", "torch", "torchvision", "transformers")


def require_vision() -> None:
    if missing := [name for name in _MODULES if find_spec(name) is None]:
        raise HysterError(
            f"Video needs the vision extra ({missing[0]} is not installed). "
            'In the folder that you installed from, run: pip install ".[vision]"'
        )
