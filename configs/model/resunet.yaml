_target_: cbsnet.models.baselines.convolutional.ResUNet
encoder: resnet50.a1_in1k # any timm network with features at strides 2 to 32
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
