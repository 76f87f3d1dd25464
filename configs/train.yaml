defaults:
  - _self_
  - trainer: devices
  - data: drawn
  - model: cbsnet
  - task: semantic
  - loss: dice
  - optimiser: adam
  - budget: cpu # `paper` where there is a GPU
  - experiment: cbsnet_dice

name: null # set by the experiment
run_dir: null # a new folder under runs/
seed: 0 # of the weights, the order of photos and the augmentation; the split has data.split_seed
mix: {} # further data sets, each added as +data@mix.KEY=folder mix.KEY.root=DIR

input:
  mode: ${budget.mode} # `crop` at full resolution, or `resize` the whole photo
  size: ${budget.size}
  augment: ${budget.augment} # paper, strong or none
  defect_share: 0.5 # of crops that are placed on a defect
  tile: 640 # the longest side of a tile, when whole photos are predicted at full resolution
  overlap: 64

trainer:
  max_steps: ${budget.steps} # if null, `epochs` sets the length
  epochs: 120
  batch_size: 6 # in all, however many devices share it
  warmup: ${budget.warmup} # share of the steps; a cosine decay follows
  clip_norm: null
  validate_every: ${budget.validate_every} # steps; null is once an epoch
  checkpoint_minutes: 2 # a checkpoint also follows each validation
