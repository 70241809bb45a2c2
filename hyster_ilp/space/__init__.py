"""What can be said of objects in space: numbers, qualitative relations, and whether facts about them can hold.

`Samples` lays scenes out in flat arrays, and a `Track` picks objects and times from them. From there:

- `measures` gives numbers, such as speeds and distances, by name or as expressions.
- `geometry` gives the objects' `shapes`, and tests the `families` of relations that `relations` defines.

Facts that a user states in place of numbers are `facts` about `entities`. `calculi` and `networks` reason about them,
`entailment` turns them into a scene, and `consistency` decides whether any arrangement satisfies them.
"""

from hyster_ilp.space.measures import MEASURES, Measure, column_measure, measure
from hyster_ilp.space.relations import RELATIONS, family_named, relation
from hyster_ilp.space.samples import Samples
from hyster_ilp.space.track import Track

__all__ = [
    "MEASURES",
    "RELATIONS",
    "Measure",
    "Samples",
    "Track",
    "column_measure",
    "family_named",
    "measure",
    "relation",
]
