"""The roll-outs that may come with a scene's tracks. They are its `variants`, named as in the column `roll_out`."""

from hyster_ilp.scene.scene import Scene

FUTURE = "future"  # the scene again, going on past the video's end
_WITHOUT = "without "


def without(name: str) -> str:
    """The variant in which this object is removed."""
    return _WITHOUT + name


def removals(scene: Scene) -> dict[str, Scene]:
    """The variants that lack an object, by its name."""
    return {key.removeprefix(_WITHOUT): world for key, world in scene.variants.items() if key.startswith(_WITHOUT)}
