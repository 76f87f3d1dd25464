# @package _global_
defaults:
  - override /model: mask_rcnn
  - override /task: instance
  - override /loss: null # the network has its own
  - override /optimiser: solov2_${budget} # the same as its rivals'

name: mask_rcnn

task:
  _target_: cbsnet.training.mask_rcnn.MaskRCNNTask
input:
  tile: ${input.size} # it has learnt no box larger than a crop
  overlap: 32
trainer:
  warmup: 0.03
  clip_norm: 35
