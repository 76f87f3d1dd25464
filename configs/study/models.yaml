title: CBS-Net against other models (its Table 5)
columns: [iou, cpa, miou, mpa, mpre]
figures:
  "10": {kind: curves, title: "Learning curves (UTCD-Net's loss includes that of its side outputs)"}
  "11": {kind: single_defects, title: Photos with one kind of defect}
  "12": {kind: several_defects, title: Photos with several kinds of defect}
notes:
  - There are no ImageNet weights for SDDNet.
  - SegFormer's encoder is under NVIDIA's non-commercial licence.
rows:
  sddnet:
    label: SDDNet (approximation)
    overrides: [model=sddnet]
    paper: {iou.crack: 67.43, iou.spalling: 84.76, iou.rebar: 64.45, miou: 72.21, mpa: 85.65, mpre: 79.65,
      cpa.crack: 85.31, cpa.spalling: 92.44, cpa.rebar: 79.19}
  pspnet:
    label: PSPNet
    overrides: [model=pspnet]
    paper: {iou.crack: 53.45, iou.spalling: 86.43, iou.rebar: 66.51, miou: 68.79, mpa: 83.22, mpre: 78.71,
      cpa.crack: 76.86, cpa.spalling: 93.00, cpa.rebar: 79.80}
  deeplabv3plus:
    label: DeepLabv3+
    overrides: [model=deeplabv3plus]
    paper: {iou.crack: 63.27, iou.spalling: 84.40, iou.rebar: 64.61, miou: 70.76, mpa: 85.06, mpre: 79.08,
      cpa.crack: 83.21, cpa.spalling: 91.21, cpa.rebar: 80.76}
  resunet:
    label: ResU-Net
    overrides: [model=resunet]
    paper: {iou.crack: 71.15, iou.spalling: 84.58, iou.rebar: 65.78, miou: 73.83, mpa: 86.37, mpre: 82.42,
      cpa.crack: 85.22, cpa.spalling: 92.58, cpa.rebar: 81.31}
  hrnet:
    label: HRNet
    overrides: [model=hrnet]
    paper: {iou.crack: 68.55, iou.spalling: 84.77, iou.rebar: 69.51, miou: 74.27, mpa: 86.02, mpre: 82.98,
      cpa.crack: 83.16, cpa.spalling: 92.04, cpa.rebar: 82.87}
  segformer:
    label: SegFormer
    overrides: [model=segformer]
    paper: {iou.crack: 68.63, iou.spalling: 85.65, iou.rebar: 69.58, miou: 74.62, mpa: 86.64, mpre: 83.38,
      cpa.crack: 84.09, cpa.spalling: 93.39, cpa.rebar: 82.45}
  utcdnet:
    label: UTCD-Net (approximation)
    overrides: [model=utcdnet]
    paper: {iou.crack: 70.52, iou.spalling: 84.87, iou.rebar: 69.76, miou: 75.05, mpa: 86.61, mpre: 84.24,
      cpa.crack: 85.49, cpa.spalling: 92.93, cpa.rebar: 81.42}
  cbsnet:
    label: CBS-Net
    paper: {iou.crack: 73.59, iou.spalling: 89.10, iou.rebar: 72.86, miou: 78.51, mpa: 88.79, mpre: 86.76,
      cpa.crack: 87.34, cpa.spalling: 94.65, cpa.rebar: 84.39}
