# An approximation: the original has no public code.
_target_: cbsnet.models.baselines.utcdnet.UTCDNet
encoder: resnet50.a1_in1k # the CNN branch: any timm network with features at strides 2 to 32
pretrained: true # ImageNet weights of the CNN branch: true to download them, the path of a file, or false
