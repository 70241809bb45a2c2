"""The qualitative relations. A module for each topic adds its families to the registry.

Each family's docstring is its entry in the reference.
"""

import re

from hyster_ilp.space.families import Family
from hyster_ilp.space.relations import intervals, metric, motion, orientation, topology
from hyster_ilp.space.relations.registry import RELATIONS, relation

__all__ = ["RELATIONS", "family_named", "intervals", "metric", "motion", "orientation", "relation", "topology"]


def family_named(name: str, entities: int) -> Family | None:
    """OPRA is a family for each granularity, as in `opra4`."""
    if (granularity := re.fullmatch(r"opra([1-9][0-9]?)", name)) and entities == 2:
        return orientation.opra(int(granularity[1])) if int(granularity[1]) <= orientation.FINEST_OPRA else None
    return RELATIONS.get((name, entities))
