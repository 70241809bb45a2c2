# @package _global_
# Saccades and fixations in the Lund videos, as the coder RA marked them. Recordings are at 200 or 500 Hz.
interpolate: true
experiment:
  kind: case_study
  tracks: gaze/video/*_RA.mat
  events: [saccade, fixation]
  score: kappa
