"""The ontology: entities, measures and relations, and whether facts about them can hold."""

from hyster_ilp.space import measures, relations
from hyster_ilp.space.registry import MEASURES, RELATIONS, Measure, family_named, measure, relation
from hyster_ilp.space.samples import Samples
from hyster_ilp.space.track import Track

__all__ = [
    "MEASURES",
    "RELATIONS",
    "Measure",
    "Samples",
    "Track",
    "family_named",
    "measure",
    "measures",
    "relation",
    "relations",
]
