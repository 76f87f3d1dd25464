title: AM-SOLOv2 against other models (its Fig. 7 and 9 to 11)
instances: true
columns: [pixel_accuracy, sensitivity, specificity, miou, miou_with_background, ap, ap50, ms_per_photo]
tables:
  noise:
    title: Clean against noisy photos (AM-SOLOv2's Table 1)
    columns: [test.pixel_accuracy, noisy.pixel_accuracy, test.mpa_with_background, noisy.mpa_with_background,
      test.miou_with_background, noisy.miou_with_background, test.ap50, noisy.ap50]
  spread:
    title: Accuracy and its spread (AM-SOLOv2's Fig. 7 and 12)
    columns: [train.pixel_accuracy, pixel_accuracy, uncertainty]
  types:
    title: AP50 for each type of crack (AM-SOLOv2's Fig. 13)
    columns: [type_ap50]
figures:
  "7": {kind: bars, title: Pixel accuracy in %, columns: [train.pixel_accuracy, test.pixel_accuracy]}
  "8": {kind: types, title: "Types of cracks, paired at IoU 0.5"}
  "9": {kind: bars, title: Sensitivity and specificity in %, columns: [sensitivity, specificity]}
  "10": {kind: bars, title: mIoU and AP in %, columns: [miou, miou_with_background, ap50]}
  "11": {kind: bars, title: Run time, columns: [ms_per_photo]}
  "12": {kind: bars, title: Spread over seeds in percentage points, columns: [uncertainty]}
  "13": {kind: precision_recall, title: Precision and recall at IoU 0.5}
  photos: {kind: sheet, title: Test photos}
notes:
  - Where a model gives a mask and no instances, its connected regions stand in for them, ranked by area.
  - The paper defines none of its scores. Its mIoU probably counts background.
  - Unless overridden, all scores but AP count Mask R-CNN's instances from a score of 0.5, and the SOLO models' from 0.1.
  - Times are the median for one photo. With crops, Mask R-CNN reads it in tiles of their size, and the others in tiles
    of up to 640 px.
  - At the cpu and smoke budgets, Mask R-CNN and the SOLO models have light heads and take AdamW, not the paper's SGD.
rows:
  edges: {label: Edge detector, method: edges}
  yolo:
    label: YOLO
    method: outside
    paper: {train.pixel_accuracy: 80.35, pixel_accuracy: 84.24, sensitivity: 76.9, specificity: 79.2,
      miou_with_background: 60, uncertainty: 3.6}
  mask_rcnn:
    label: Mask R-CNN
    overrides: [experiment=mask_rcnn]
    paper: {train.pixel_accuracy: 83.74, pixel_accuracy: 86.76, sensitivity: 81.5, specificity: 83.4,
      miou_with_background: 59, uncertainty: 2.8}
  fcn:
    label: FCN
    overrides: [model=fcn]
    paper: {train.pixel_accuracy: 87.21, pixel_accuracy: 89.31, sensitivity: 83.6, specificity: 85.4,
      miou_with_background: 67, uncertainty: 2.7} # its mIoU is printed as 0.6.7
  solov2: {label: SOLOv2, overrides: [experiment=solov2]}
  am_solov2:
    label: AM-SOLOv2
    overrides: [experiment=am_solov2]
    paper: {train.pixel_accuracy: 92.05, pixel_accuracy: 93.57, sensitivity: 88.6, specificity: 96.4,
      miou_with_background: 75, uncertainty: 1.5,
      test.pixel_accuracy: 85.9, test.mpa_with_background: 91.4, test.miou_with_background: 86.4,
      noisy.pixel_accuracy: 80.1, noisy.mpa_with_background: 79.4, noisy.miou_with_background: 76.9,
      type_ap50.longitudinal: 40, type_ap50.transverse: 56, type_ap50.oblique: 68}
