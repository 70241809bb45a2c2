"""Growing the columns that a search may use, from those that help it."""

from collections.abc import Callable
from itertools import chain, zip_longest

import numpy as np

from hyster_ilp.learning.measures.table import Column, Table
from hyster_ilp.learning.scorecards.search import Fit, Search

_RUNNERS_UP = 12  # columns that are grown from, beside those of the card
_NEW_THEMES = 12  # at a time


def grow(search: Search[Column], fit: Fit[Column], table: Table, allowed: Callable[[Column], bool]) -> None:
    """Offer the search other windows, statistics and keypoints of what it uses or nearly uses."""
    tests = [fit.tests[index] for index in np.argsort(-fit.importance)] + search.promising(fit, _RUNNERS_UP)
    helpful, known = [test.column for test in tests], {column.theme for column in search.columns}
    relatives = [
        [theme for theme in table.vocabulary.relatives(own) if theme not in known]
        for own in dict.fromkeys(column.theme for column in helpful)
    ]
    themes = [theme for theme in dict.fromkeys(chain(*zip_longest(*relatives))) if theme][:_NEW_THEMES]
    new = [*chain(*map(table.further_columns, helpful)), *table.first_columns(themes)]
    search.offer(list(dict.fromkeys([*search.columns, *filter(allowed, new)])))
