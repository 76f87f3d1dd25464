# Photos of PEER Hub ImageNet, labelled for cracks and spalling.
defaults: [folder, _self_]
name: phinet
root: data/phinet
classes: [crack, spalling]
