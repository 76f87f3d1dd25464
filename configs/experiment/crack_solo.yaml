# @package _global_
defaults:
  - override /model: crack_solo
  - override /task: instance
  - override /loss: null # the task has its own
  - override /optimiser: adamw

name: crack_solo

input:
  mode: crop # whatever the budget: resizing would erase the hairlines
trainer:
  warmup: 0.03
  clip_norm: 35
