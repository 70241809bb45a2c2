"""What a learned rule may say.

modes.py reads mode declarations, and defaults.py makes them where none are given. choices.py fills in their relations,
attributes and body parts. language.py turns the result into the atoms that the table evaluates.
"""
