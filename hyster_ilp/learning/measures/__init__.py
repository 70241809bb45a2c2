"""Measures that the learner constructs from whatever the tracks have.

vocabulary.py says which there are: a few to start from, and the relatives of any that helps. windows.py chooses the
lengths of time to summarise them over. grid.py lays out the times and objects at which they are sampled, and table.py
measures and bins each one once, when it is first asked for, for all events and folds.
"""
