_target_: cbsnet.models.cbsnet.CBSNet
encoder: resnet50.a1_in1k # any timm network with features at strides 2, 4, 8 and 16
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
transformer: mdta # or standard, none
aux_branch: true
eca: true
heads: 8
reduced_channels: 384
decoder_channels: [192, 96, 32]
