"""Improving existing rules with few edits.

edits.py has the single changes, proposals.py picks those that are worth trying, and reviser.py keeps the best.
"""
