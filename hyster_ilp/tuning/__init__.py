"""Searching for a rule set's thresholds.

`tuner` holds some scenes out, and binds the best values to the program's constants. `objectives` scores one set of
values, by replaying the rules. `search` says which thresholds are tried together and over which values, and `study`
runs those trials and keeps them in Optuna's storage.
"""
