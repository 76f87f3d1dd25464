# @package _global_
defaults:
  - override /model: crack_solo
  - override /task: instance
  - override /loss: null # the task has its own
  - override /optimiser: adamw

name: crack_solo

trainer:
  warmup: 0.03
  clip_norm: 35
