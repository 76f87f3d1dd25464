# @package _global_
defaults:
  - override /model: cbsnet_lite
  - override /loss: ce_dice

name: cbsnet_lite

optimiser:
  lr: 0.003
