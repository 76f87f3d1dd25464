# @package _global_
defaults:
  - override /loss: dice

name: cbsnet_dice
