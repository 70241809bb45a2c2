# @package _global_
# Tables 7 to 9 of the HySTER paper, in both spaces unless one is named.
defaults:
  - override /rules: handwritten

experiment:
  kind: paper

# Simulated scenes come with their true roll-outs, which would give the answers away.
answers:
  given_roll_outs: false
