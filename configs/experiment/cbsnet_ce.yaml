# @package _global_
defaults:
  - override /loss: ce

name: cbsnet_ce
