title: CBS-Net's losses (its Table 3)
row_heading: Loss
columns: [iou, cpa, miou, mpa, mpre]
rows:
  ce:
    label: Cross-entropy
    overrides: [experiment=cbsnet_ce, loss=ce]
    paper: {iou.crack: 65.53, iou.spalling: 87.37, iou.rebar: 63.95, miou: 72.28, mpa: 82.59, mpre: 84.47,
      cpa.crack: 77.39, cpa.spalling: 92.78, cpa.rebar: 77.59}
  focal:
    label: Focal
    overrides: [experiment=cbsnet_focal, loss=focal]
    paper: {iou.crack: 66.43, iou.spalling: 88.26, iou.rebar: 67.73, miou: 74.17, mpa: 84.96, mpre: 85.43,
      cpa.crack: 79.51, cpa.spalling: 93.73, cpa.rebar: 81.66}
  dice:
    label: Dice
    overrides: [experiment=cbsnet_dice, loss=dice]
    paper: {iou.crack: 73.59, iou.spalling: 89.10, iou.rebar: 72.86, miou: 78.51, mpa: 88.79, mpre: 86.76,
      cpa.crack: 87.34, cpa.spalling: 94.65, cpa.rebar: 84.39}
