_target_: cbsnet.models.cbsnet.CBSNet
encoder: resnet18.a1_in1k # any timm network with features at strides 2, 4, 8 and 16
encoder_blocks: 1 # that are kept of each stage of a ResNet; null keeps all
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
transformer: mdta # or standard, none
aux_branch: true
eca: true
heads: 4
reduced_channels: 128
decoder_channels: [64, 32, 16] # at strides 8, 4 and 2
light: true
