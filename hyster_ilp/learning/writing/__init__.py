"""From a hypothesis to typed rules that a person can read and edit.

conditions.py turns each condition into the items of a rule's body, with a named constant for its threshold. events.py
puts those into the rules for an event. names.py keeps what they name apart from everything else.
"""
