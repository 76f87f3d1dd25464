# @package _global_
# The model that comes with cbsnet. It reads each set from data/NAME.
defaults:
  - /data@mix.deepcrack: deepcrack
  - /data@mix.crack500: crack500
  - /data@mix.cfd: cfd
  - /data@mix.walls: no_defects
  - /data@mix.phinet: phinet
  - /data@mix.mdmcs: mdmcs
  - /data@mix.drawn: drawn
  - override /data: cracksight
  - override /model: cbsnet_lite
  - override /loss: ce_dice
  - override /optimiser: adamw
  - _self_

name: bundled

# The sets of cracks are taken to show no spalling or rebar, so that their stains and graffiti teach that.
data: {weight: 36, classes: [crack, spalling, rebar], labelled: [crack, spalling, rebar]}
mix:
  deepcrack: {weight: 10, classes: "${data.classes}", labelled: "${data.labelled}"}
  crack500: {weight: 2, classes: "${data.classes}", labelled: "${data.labelled}"}
  cfd: {weight: 3, classes: "${data.classes}", labelled: "${data.labelled}", exclude: ["042*"]}
  walls: {weight: 7, val: 0.15, test: 0.3}
  # Its crack labels are far wider than the cracks.
  phinet: {weight: 16, label_map: {crack: ignore}, labelled: [crack, spalling]}
  mdmcs: {weight: 11, val: 0.15, test: 0.3}
  drawn: {weight: 15, count: 500}

model:
  transformer: none # with no pooling over the tile, a pixel's class does not depend on how a photo is tiled
  eca: false
optimiser:
  lr: 0.003
input:
  mode: crop
  size: 224
  augment: field
  defect_share: 0.55
  overview: 512
trainer:
  max_steps: 6000
  batch_size: 12
  warmup: 0.03
  validate_every: ${trainer.max_steps}
