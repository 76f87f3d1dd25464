# @package _global_
# The bundled model, trained further on your own labels.
defaults:
  - /data@mix.drawn: drawn # so that it keeps the classes that your photos lack
  - override /model: bundled # or however the model in trainer.start_from was built
  - override /loss: cells
  - override /optimiser: adamw
  - _self_

name: finetune

mix:
  drawn: {weight: 0.25, count: 100}
optimiser:
  lr: 0.0005
input:
  mode: crop
  size: 256
  augment: strong
  overview: 512
  sure_lead: 5
  follow_cracks: true
trainer:
  start_from: true # the bundled model; or a run or a model file
  max_steps: 500
  warmup: 0.03
  validate_every: 100
