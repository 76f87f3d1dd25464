# CrackForest (Shi et al. 2016).
defaults: [folder, _self_]
name: cfd
root: data/cfd
classes: [crack]
exclude: ["042"] # its mask does not fit its photo
