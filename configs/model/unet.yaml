# smp's U-Net with its default decoder: the usual choice, and the peer of CBS-Net-Lite.
_target_: cbsnet.models.baselines.convolutional.ResUNet
encoder: resnet18.a1_in1k # any timm network with features at strides 2 to 32
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
decoder_channels: [256, 128, 64, 32, 16]
