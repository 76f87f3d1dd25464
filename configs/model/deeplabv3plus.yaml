_target_: cbsnet.models.baselines.convolutional.DeepLabV3Plus
encoder: resnet50.a1_in1k # any timm network with features at strides 2 to 32 that can be dilated
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
output_stride: 16 # or 8, which is slower and finer
