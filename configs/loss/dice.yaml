_target_: cbsnet.losses.WeightedLosses
weights: {ce: 0, focal: 0, dice: 1}
terms:
  ce: {_target_: cbsnet.losses.CrossEntropy}
  focal: {_target_: cbsnet.losses.Focal, alpha: 0.25, gamma: 2}
  dice: {_target_: cbsnet.losses.Dice, epsilon: 0.001}
