"""Training the video parser's networks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.api.settings import config_errors
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.perception.extra import require_vision
from hyster_ilp.perception.settings import NETWORKS, Recipe

if TYPE_CHECKING:
    from hyster_ilp.perception.training import Trained


def load_recipe(network: str, overrides: Sequence[str] = ()) -> Recipe:
    from hydra import compose, initialize_config_module
    from hydra.core.config_store import ConfigStore
    from omegaconf import OmegaConf

    if network not in NETWORKS:
        raise HysterError(f"There is no network {network}.{suggest(network, NETWORKS)}")
    ConfigStore.instance().store("recipe", Recipe)
    with config_errors(), initialize_config_module("hyster_ilp.conf", version_base="1.3"):
        # Hydra lets `+key=value` add anything, so a misspelt key would be ignored.
        recipe = OmegaConf.to_object(compose(f"train/{network}", [item.lstrip("+") for item in overrides]))
    assert isinstance(recipe, Recipe)
    return recipe


def train(recipe: Recipe, out: Path) -> "Trained":
    """Into a new folder, or on from the checkpoint in an old one."""
    require_vision()

    from hyster_ilp.perception import training

    return training.train(recipe, out)
