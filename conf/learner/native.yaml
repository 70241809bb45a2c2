# The embedded learner. Its settings are in hyster_ilp/learning/native.py, and docs/learning.md explains them.
defaults:
  - native_settings
