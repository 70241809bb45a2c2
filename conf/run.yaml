# The settings of `hyster experiment`. Their types and defaults are in experiments/config.py.
defaults:
  - run_settings
  - _self_
  - space: null
  - background: auto
  - data: simulated
  - rules: hyster2
  - modes: default
  - learner: native
  - tuning: grid
  - experiment: ???
