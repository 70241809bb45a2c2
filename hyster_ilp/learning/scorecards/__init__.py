"""Scorecards: whole points for each condition that holds, averaged over a window of time.

search.py finds the conditions and their weights by logistic regression, among any binned columns. growth.py widens
those columns around the ones that help. bouts.py turns the averaged points into bouts. form.py puts the three together,
for each size and each fold.
"""
