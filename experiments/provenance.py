"""What a run was made with: the code, its libraries, the engines and the data."""

import hashlib
import platform
import re
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path

import numpy as np

import hyster_ilp
from hyster_ilp.api.settings import learners
from hyster_ilp.learning.engines.external import External
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene


@cache
def versions() -> dict[str, object]:
    """An engine that is not installed has none, and nor has the commit of a package that is not in a checkout."""
    needed = [re.split(r"[^\w-]", own)[0] for own in requires("hyster-ilp") or [] if "extra" not in own]
    libraries = {name: version(name) for name in ("hyster-ilp", *needed)}
    engines = {name: own.version() for name, kind in learners().items() if isinstance(own := kind(), External)}
    return {"python": platform.python_version(), **libraries, "commit": _commit(), "engines": engines}


def _commit() -> str | None:
    def git(*arguments: str) -> str:
        folder = Path(hyster_ilp.__file__).parent
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout

    try:
        git("ls-files", "--error-unmatch", "__init__.py")  # an installed copy may lie in another project's checkout
        return git("describe", "--always", "--abbrev=40", "--dirty", "--exclude=*").strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def fingerprint(scenes: Sequence[Scene], labels: Events, questions: Iterable[object] = ()) -> dict[str, object]:
    """With a hash of the data as it was read, which does not depend on where its files are."""
    digest = hashlib.sha256()
    for scene in sorted(scenes, key=lambda scene: scene.name):
        for own in (scene, *(variant for _, variant in sorted(scene.variants.items()))):
            states = sorted((name, values.tolist()) for name, values in own.states.items())
            known = sorted((family, sorted(facts.items())) for family, facts in own.known.items())
            described = (own.name, own.objects, own.clock, sorted(own.attributes.items()), sorted(own.numbers))
            digest.update(repr((*described, states, known, sorted(own.landmarks.items()))).encode())
            numbers = (values for _, values in sorted(own.numbers.items()))
            for array in (own.owner, own.time, own.position, *numbers, *own.outlines):
                digest.update(np.ascontiguousarray(array, dtype="<f8").tobytes())
    digest.update(repr((sorted(labels), sorted(map(repr, questions)))).encode())
    return {"sha256": digest.hexdigest(), "labels": len(labels), "scenes": sorted(scene.name for scene in scenes)}
