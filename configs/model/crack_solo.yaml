_target_: cbsnet.models.solo.CrackSOLO
encoder: resnet18.a1_in1k # any timm network with features at strides 2 to 32
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
attention_strides: [16, 32] # any of 4, 8, 16 and 32
crack_types: false # teach longitudinal, transverse, oblique and mesh as categories
threshold: 0.25 # the least score of an instance that is reported
