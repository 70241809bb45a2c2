"""The table that a search works on.

examples.py lists the cells: each choice of the event's objects at each time. extensions.py finds where each atom holds
among them, and binning.py turns its values into bytes. features.py adds shifts, windows and other objects, and stacks
the columns. entailment.py tells which columns a clause's relations already settle.
"""
