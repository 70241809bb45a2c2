# @package _global_
# Meeting and moving together in CAVIAR. From boxes alone: read.leave_out=[movement].
experiment:
  kind: case_study
  tracks: caviar
  events: [interacting, moving]
