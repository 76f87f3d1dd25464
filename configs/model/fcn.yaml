_target_: cbsnet.models.baselines.convolutional.FCN
encoder: resnet50.a1_in1k # any timm network with features at strides 2 to 32 that can be dilated
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
output_stride: 8 # or 16, which is faster and coarser
