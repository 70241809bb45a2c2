# @package _global_
# The paper's recipe: 4 frames of each of 3,000 videos. The other keys are in hyster_ilp/domains/clevrer/vision/recipes.py.
defaults: [/recipe, _self_]

network: mapper
backbone: timm/resnet18.a1_in1k
frames: 12000
objects: 6
epochs: 5
batch: 8
learning_rate: 1e-4
annealed: false
