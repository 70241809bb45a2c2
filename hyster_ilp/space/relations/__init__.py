"""The built-in relations. Each docstring is the family's entry in the reference."""

from hyster_ilp.space.relations import intervals, metric, motion, orientation, topology

__all__ = ["intervals", "metric", "motion", "orientation", "topology"]
