# @package _global_
# The second paper's first study: symmetry in how people are placed. The data is generated.
defaults:
  - override /modes: symmetry

data: {learn_scenes: 150, test_scenes: 300}
experiment:
  kind: symmetry
  event: symmetric
  every_learner: true
