_target_: cbsnet.models.baselines.mask_rcnn.MaskRCNN
encoder: resnet50.tv_in1k # any timm network with features at strides 2 to 32
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
light: ${budget.short} # a quarter of the proposals and sampled regions, with the same layers
crack_types: false # teach longitudinal, transverse, oblique and mesh as categories
threshold: 0.5 # the least score of an instance that is reported
