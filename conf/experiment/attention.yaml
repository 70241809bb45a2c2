# @package _global_
# The second paper's second study: the gaze switches from one person to another. The data is generated.
defaults:
  - override /modes: attention

tolerance: 0
data: {learn_scenes: 30, test_scenes: 60}
experiment:
  kind: attention
  event: att_switch
  every_learner: true
