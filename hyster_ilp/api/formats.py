"""The formats that the product reads: the general ones, and those of its domains."""

from hyster_ilp.domains.clevrer.formats import proposals, tracks
from hyster_ilp.pipeline.formats import Formats

FORMATS = Formats(tracks.FORMAT, proposals.FORMAT)
