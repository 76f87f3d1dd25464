# @package _global_
defaults:
  - override /model: am_solov2
  - override /task: instance
  - override /loss: null # the task has its own
  - override /optimiser: solov2_${budget}

name: am_solov2

input:
  tile: ${input.size} # the grids stretch with the photo, so tiles should be as large as the crops were
  overlap: 32
trainer:
  warmup: 0.03
  clip_norm: 35
