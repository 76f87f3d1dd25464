_target_: cbsnet.models.cbsnet.CBSNet
encoder: mobilenetv4_conv_small.e2400_r224_in1k # any timm network with features at strides 2 to 32
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
transformer: mdta # or standard, none
aux_branch: true
eca: true
heads: 4
reduced_channels: 128
decoder_channels: [96, 64, 32, 16] # one for each stride, from the coarsest to stride 2
light: true
