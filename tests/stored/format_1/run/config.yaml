format_version: 1
name: cbsnet_dice
run_dir: run
seed: 0
mix: {}
input:
  mode: resize
  size: 64
  augment: none
  defect_share: 0.5
  tile: 640
  overlap: 64
trainer:
  max_steps: 120
  epochs: 120
  batch_size: 6
  warmup: 0
  clip_norm: null
  validate_every: 1000
  checkpoint_minutes: 2
  accelerator: auto
  devices: null
  num_nodes: 1
  precision: fp32
  workers: null
data:
  count: 30
  size: 64
  seed: 0
  weight: 1
  split_seed: 0
  val: 0.1
  test: 0.1
model:
  _target_: cbsnet.models.cbsnet.CBSNet
  encoder: test_efficientnet
  pretrained: false
  transformer: mdta
  aux_branch: true
  eca: true
  heads: 8
  reduced_channels: 8
  decoder_channels:
  - 8
  - 8
task:
  _target_: cbsnet.training.semantic.SemanticTask
  loss:
    _target_: cbsnet.losses.WeightedLosses
    weights:
      ce: 1
      focal: 0
      dice: 1
    terms:
      ce:
        _target_: cbsnet.losses.CrossEntropy
      focal:
        _target_: cbsnet.losses.Focal
        alpha: 0.25
        gamma: 2
      dice:
        _target_: cbsnet.losses.Dice
        epsilon: 0.001
  centreline_tolerance: 6
loss:
  _target_: cbsnet.losses.WeightedLosses
  weights:
    ce: 1
    focal: 0
    dice: 1
  terms:
    ce:
      _target_: cbsnet.losses.CrossEntropy
    focal:
      _target_: cbsnet.losses.Focal
      alpha: 0.25
      gamma: 2
    dice:
      _target_: cbsnet.losses.Dice
      epsilon: 0.001
optimiser:
  _target_: torch.optim.Adam
  lr: 0.01
  betas:
  - 0.9
  - 0.999
budget:
  name: smoke
  steps: 4
  mode: resize
  size: 64
  augment: strong
  warmup: 0
  validate_every: 1000
  drawn_photos: 20
  short: true
