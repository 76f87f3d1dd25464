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
  - override /model: bundled
  - override /loss: cells
  - override /optimiser: adamw
  - _self_

name: bundled

# The sets of cracks are taken to show no spalling or rebar, so that their stains and graffiti teach that.
data: {weight: 40, classes: [crack, spalling, rebar], labelled: [crack, spalling, rebar]}
mix:
  deepcrack: {weight: 8, classes: "${data.classes}", labelled: "${data.labelled}"}
  crack500: {weight: 2, classes: "${data.classes}", labelled: "${data.labelled}"}
  cfd: {weight: 2, classes: "${data.classes}", labelled: "${data.labelled}", exclude: ["042*"]}
  walls: {weight: 7, val: 0.15, test: 0.3}
  phinet: {weight: 21, narrow_cracks: true}
  mdmcs: {weight: 8, val: 0.15, test: 0.3}
  drawn: {weight: 12, count: 1000}

optimiser:
  lr: 0.002
input:
  mode: crop
  size: 256
  augment: field
  defect_share: 0.55
  overview: 512
  sure_lead: 5
  follow_cracks: true
trainer:
  max_steps: 7000
  batch_size: 10
  warmup: 0.03
  validate_every: ${trainer.max_steps}
