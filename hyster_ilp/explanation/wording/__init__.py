"""The parts of a rule in plain words. Each class extends the one before it.

`naming` has objects, events and times, `operators` adds operators and aggregates, and `conditions` has `Words`, which
says any condition.
"""
