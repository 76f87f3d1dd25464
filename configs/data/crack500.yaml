# CRACK500 (Yang et al. 2019; Zhang et al. 2016).
defaults: [folder, _self_]
name: crack500
root: data/crack500
classes: [crack]
