# @package _global_
defaults:
  - override /model: am_solov2
  - override /task: instance
  - override /loss: null # the task has its own
  - override /optimiser: solov2_${budget}

name: am_solov2

trainer:
  warmup: 0.03
  clip_norm: 35
