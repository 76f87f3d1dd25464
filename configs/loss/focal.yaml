defaults: [dice, _self_]
weights: {focal: 1, dice: 0}
