"""CLEVRER's words, and the other ways in which people write them."""

import re
from itertools import product

from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.scene.scene import Scene

ATTRIBUTES = ("color", "material", "shape")
COLORS = ("gray", "red", "blue", "green", "brown", "purple", "cyan", "yellow")
MATERIALS = ("metal", "rubber")
SHAPES = ("cube", "sphere", "cylinder")
LOOKS = list(product(COLORS, MATERIALS, SHAPES))  # a look is all three, and identifies an object in its video
ATTRIBUTE_SIZES = (len(COLORS), len(MATERIALS), len(SHAPES))
KINDS = ("descriptive", "explanatory", "predictive", "counterfactual")
FORESEEING = KINDS[2:]  # those that need roll-outs

_OTHER_FORMS = {
    "a": "an",
    "begins": "begin beginning start starts",
    "collide": "collides collided colliding",
    "collision": "collisions",
    "color": "colour",
    "cube": "cubes block blocks box boxes",
    "cylinder": "cylinders",
    "do": "does did",
    "ends": "end",
    "enter": "enters entered entering entrance entry",
    "event": "events",
    "exit": "exits exited exiting leave leaves leaving",
    "gray": "grey",
    "happen": "happens happened occur occurs occurred",
    "is": "was",
    "are": "were",
    "metal": "metallic shiny",
    "object": "objects thing things",
    "removed": "remove",
    "rubber": "matte matt",
    "sphere": "spheres ball balls",
    "stationary": "still static",
    "will": "would",
}
SPELLING = {form: word for word, forms in _OTHER_FORMS.items() for form in forms.split()}


def look_of(scene: Scene, index: int) -> list[str]:
    """An object's color, material and shape in CLEVRER's words. One that is unknown is empty."""
    words = (scene.attributes[key][index].lower() if key in scene.attributes else "" for key in ATTRIBUTES)
    return [SPELLING.get(word, word) for word in words]


def name_of(scene: Scene, index: int) -> str:
    return " ".join(filter(None, look_of(scene, index))) or f"object {scene.objects[index]}"


def described(name: str, scene: Scene) -> str:
    """The object that a label describes, as `the grey ball` does. A name that describes none is kept."""
    if not scene.attributes.keys() >= set(ATTRIBUTES):
        return name
    wanted = _words(name) - {"the", "object"}
    fitting = [
        item
        for index, item in enumerate(scene.objects)
        if wanted and wanted <= _words(" ".join(values[index] for values in scene.attributes.values()))
    ]
    if not fitting:
        return name
    if len(fitting) > 1:
        raise HysterError(f"In scene {scene.name}, a label's {name} could be any of {some(fitting)}. Name one.")
    return fitting[0]


def _words(text: str) -> set[str]:
    return {SPELLING.get(word, word) for word in re.findall(r"[^\W_]+", text.lower())}
