defaults: [dice, _self_]
weights: {ce: 1, dice: 0}
