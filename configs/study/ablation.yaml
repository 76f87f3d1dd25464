title: CBS-Net's modules (its Table 4)
columns: [miou, mpre, fps]
figures:
  "9": {kind: sheet, title: What each module adds}
rows:
  cnn:
    label: CNN
    overrides: [model.transformer=none, model.aux_branch=false, model.eca=false]
    paper: {miou: 73.71, mpre: 82.68, fps: 43.67}
  standard:
    label: CNN + standard attention
    overrides: [model.transformer=standard, model.aux_branch=false, model.eca=false]
    paper: {miou: 75.08, mpre: 85.63, fps: 31.28}
  mdta:
    label: CNN + MDTA
    overrides: [model.transformer=mdta, model.aux_branch=false, model.eca=false]
    paper: {miou: 76.67, mpre: 85.97, fps: 40.71}
  aux:
    label: CNN + aux branch
    overrides: [model.transformer=none, model.aux_branch=true, model.eca=false]
    paper: {miou: 75.35, mpre: 84.76, fps: 41.23}
  eca:
    label: CNN + ECA
    overrides: [model.transformer=none, model.aux_branch=false, model.eca=true]
    paper: {miou: 74.64, mpre: 84.03, fps: 42.59}
  mdta_aux:
    label: CNN + MDTA + aux branch
    overrides: [model.transformer=mdta, model.aux_branch=true, model.eca=false]
    paper: {miou: 77.92, mpre: 86.34, fps: 39.52}
  cbsnet:
    label: CBS-Net (all three)
    overrides: [model.transformer=mdta, model.aux_branch=true, model.eca=true]
    paper: {miou: 78.51, mpre: 86.76, fps: 38.72}
