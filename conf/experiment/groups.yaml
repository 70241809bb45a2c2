# @package _global_
# Who walks with whom, in the ETH and UCY scenes.
experiment:
  kind: case_study
  tracks: pedestrians
  events: [group]
  score: pair_f1
