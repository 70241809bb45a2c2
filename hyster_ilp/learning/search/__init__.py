"""The search for clauses.

A `Theory` (theory.py) names columns of the table, and coverage.py finds the cells where it holds. The `Objective`
(objective.py) gives it a cost, at the prices in cost.py. clauses.py is the loop: growing.py proposes clauses, and
polishing.py improves them.
"""
