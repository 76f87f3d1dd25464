title: Trained on one set and scored on others (CBS-Net's Table 7)
score_on:
  drawn: [seed=1, part=test] # unless others are given
columns: [iou, cpa, miou, mpa]
figures:
  "13": {kind: sheet, title: Photos of another set}
notes:
  - Each set is scored on the classes that it shares with the training data.
  - The paper's cracks come from Özgenel's set, and its spalling and rebar from that of He et al.
  - SegFormer's encoder is under NVIDIA's non-commercial licence.
rows:
  hrnet:
    label: HRNet
    overrides: [model=hrnet]
    paper: {iou.crack: 67.15, iou.spalling: 74.39, iou.rebar: 60.48, miou: 67.34, mpa: 77.55,
      cpa.crack: 80.41, cpa.spalling: 84.69, cpa.rebar: 67.56}
  segformer:
    label: SegFormer
    overrides: [model=segformer]
    paper: {iou.crack: 67.99, iou.spalling: 76.43, iou.rebar: 61.87, miou: 68.76, mpa: 79.28,
      cpa.crack: 81.75, cpa.spalling: 87.76, cpa.rebar: 68.32}
  utcdnet:
    label: UTCD-Net (approximation)
    overrides: [model=utcdnet]
    paper: {iou.crack: 69.68, iou.spalling: 79.97, iou.rebar: 62.61, miou: 70.75, mpa: 81.09,
      cpa.crack: 82.21, cpa.spalling: 91.84, cpa.rebar: 69.23}
  cbsnet:
    label: CBS-Net
    paper: {iou.crack: 74.62, iou.spalling: 82.51, iou.rebar: 64.49, miou: 73.87, mpa: 83.61,
      cpa.crack: 87.93, cpa.spalling: 92.91, cpa.rebar: 69.99}
