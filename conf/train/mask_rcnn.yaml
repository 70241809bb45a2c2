# @package _global_
# The other keys are in hyster_ilp/domains/clevrer/vision/recipes.py.
defaults: [/recipe, _self_]

network: mask_rcnn
backbone: timm/resnet50.a1_in1k
frames: 4000
objects: 12
epochs: 2
batch: 2
learning_rate: 3e-4
annealed: true
weight_decay: 0.01
