"""Training the video parser's networks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.domains.clevrer.vision.recipes import NETWORKS, Recipe
from hyster_ilp.perception.extra import require_vision

if TYPE_CHECKING:
    from hyster_ilp.domains.clevrer.vision.training import Trained


def load_recipe(network: str, overrides: Sequence[str] = ()) -> Recipe:
    if network not in NETWORKS:
        raise HysterError(f"There is no network {network}.{suggest(network, NETWORKS)}")

    from hyster_ilp.api.overrides import compose  # Hydra is slow to import

    return compose(f"train/{network}", overrides, Recipe, {"recipe": Recipe})[0]


def train(recipe: Recipe, out: Path) -> "Trained":
    """Into a new folder, or on from the checkpoint in an old one."""
    require_vision()

    from hyster_ilp.domains.clevrer.vision import training

    return training.train(recipe, out)
