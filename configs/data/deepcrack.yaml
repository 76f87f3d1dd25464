# DeepCrack (Liu et al. 2019).
defaults: [folder, _self_]
name: deepcrack
root: data/deepcrack
classes: [crack]
