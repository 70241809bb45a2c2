"""Numbers that rules compare: speeds, distances, angles, and what can be built from them.

A `Measure` (`registry`) gives a value for objects at a time. The built-in ones are plain functions (`named`). Others
are `defined` by an `Expression`, which a rule file carries as text (`parsing`) and code makes with `build`:

- `primitives` read the tracks: a named measure of points, an angle, a column, whether a point is lost;
- `arithmetic` combines a few values, `rolling` summarises a window of time, and `others` the other objects in view.

An expression is evaluated at `cells`, from the outside in: each operator asks its operands for the cells that it needs.
`series` keeps the operands of windows, within a bound. Every measure knows its `reach` in time.
"""

import hyster_ilp.space.measures.named  # noqa: F401  (it registers the built-in measures)
from hyster_ilp.space.measures.defined import DefinedMeasure, column_measure, define, numeric_columns
from hyster_ilp.space.measures.expression import ONE, OTHER, A, B, Expression, Malformed, Point, called
from hyster_ilp.space.measures.parsing import parse
from hyster_ilp.space.measures.reach import Duration, Reach, rate_of, seconds, steps
from hyster_ilp.space.measures.registry import MEASURES, Measure, measure

__all__ = [
    "MEASURES",
    "ONE",
    "OTHER",
    "A",
    "B",
    "DefinedMeasure",
    "Duration",
    "Expression",
    "Malformed",
    "Measure",
    "Point",
    "Reach",
    "called",
    "column_measure",
    "define",
    "measure",
    "numeric_columns",
    "parse",
    "rate_of",
    "seconds",
    "steps",
]
