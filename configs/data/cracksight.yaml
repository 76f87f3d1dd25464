# CrackSight (Amirkhani et al. 2025).
defaults: [folder, _self_]
name: cracksight
root: data/cracksight
classes: [crack]
