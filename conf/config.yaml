# The settings that every command takes as trailing key=value overrides.
# Their types and defaults are in hyster_ilp/api/settings.py, and docs/settings.md explains them.
defaults:
  - settings
  - space: null
  - background: auto
  - learner: native
  - tuning: grid
  - _self_
