# @package _global_
defaults:
  - am_solov2

name: solov2

model:
  attention_strides: []
