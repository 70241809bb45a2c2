"""The settings for cleaning tracks, as the assumptions that a rule file records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import read_text
from hyster_ilp.logic.assumptions import Assumption, read_assumption
from hyster_ilp.logic.terms import Fn, as_term
from hyster_ilp.scene.names import is_identifier


@dataclass
class CleaningSettings:
    """What is not set comes from the rules, or is chosen by the learner."""

    step: int | None = None  # frames
    confidence: float | None = None
    bridge: int | None = None
    smooth: int | None = None
    leap: int | None = None
    magnify: float | None = None  # what puts the coordinates in the rules' unit
    homography: Any = None  # nine numbers, or a file of them
    regions: dict[str, Any] = field(default_factory=dict)

    def assumptions(self) -> Iterator[Assumption]:
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise HysterError("clean.confidence must be from 0 to 1.")
        confidence = None if self.confidence is None else round(1000 * self.confidence)
        for key, value in {
            "step": self.step,
            "confidence": confidence,
            "bridge": self.bridge,
            "smooth": self.smooth,
            "leap": self.leap,
        }.items():
            if value is not None:
                yield read_assumption(Fn(key), value, f"clean.{key}")
        if self.magnify is not None:
            yield Assumption("magnify", "", self.magnify, "clean.magnify")
        if (matrix := self.homography) is not None:
            numbers = read_text(Path(matrix)).replace(",", " ").split() if isinstance(matrix, str | Path) else matrix
            yield read_assumption(Fn("homography"), _as_string(numbers, "clean.homography"), "clean.homography")
        for name, outline in self.regions.items():
            if not is_identifier(str(name)):
                raise HysterError(f"clean.regions.{name}: begin the name in lower case, and use letters, digits and _.")
            where = f"clean.regions.{name}"
            yield read_assumption(Fn("region", (as_term(name),)), _as_string(outline, where), where)


def _as_string(numbers: Sequence[Any], where: str) -> Fn:
    try:
        return Fn(
            '"' + " ".join(repr(own).removesuffix(".0") for own in np.array(numbers, float).ravel().tolist()) + '"'
        )
    except (TypeError, ValueError, OverflowError):
        raise HysterError(f"{where}: must be a list of numbers.") from None
