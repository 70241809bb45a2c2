# @package _global_
# Two mice interacting, in one recording.
experiment:
  kind: case_study
  tracks: mice/*DLC*.csv
  labels: mice/*_reencode.csv
  events: [interact]
  blocks: 5
