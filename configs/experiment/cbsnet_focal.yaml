# @package _global_
defaults:
  - override /loss: focal

name: cbsnet_focal
