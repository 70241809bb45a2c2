"""From the times where clauses hold to events.

decoders.py has the ways to keep one event from being reported at several steps, and their prices. counting.py counts
the events that such a way leaves, for every threshold of many columns at once.
"""
