title: AM-SOLOv2's learning rates (its Fig. 6)
row_heading: Learning rate
overrides: [experiment=am_solov2, optimiser=sgd] # short budgets would otherwise take AdamW
instances: true
columns: [train_loss, val_loss, miou, ap50]
figures:
  "6": {kind: curves, title: AM-SOLOv2 at three learning rates}
notes:
  - The training loss is the mean over the last tenth of the steps, and the validation loss is the last.
  - The paper's losses are on its held-out photos. It chose 0.002.
rows:
  low: {label: "0.001", overrides: [optimiser.lr=0.001], paper: {val_loss: 0.52}}
  middle: {label: "0.002", overrides: [optimiser.lr=0.002], paper: {val_loss: 0.31}}
  high: {label: "0.004", overrides: [optimiser.lr=0.004], paper: {val_loss: 0.15}}
