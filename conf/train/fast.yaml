# @package _global_
# The recipe of the shipped weights. The other keys are in hyster_ilp/domains/clevrer/vision/recipes.py.
defaults: [/recipe, _self_]

network: fast
frames: 12000
objects: 12
epochs: 5
batch: 16
learning_rate: 4e-3
annealed: true
weight_decay: 0.05
crop: 128
