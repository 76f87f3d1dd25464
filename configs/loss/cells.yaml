# ce_dice, and a Dice that weighs each crack by its length.
defaults: [ce_dice, _self_]
weights: {cells: 0.7}
terms:
  cells: {_target_: cbsnet.losses.CellDice, cell: 8}
