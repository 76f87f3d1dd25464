_target_: cbsnet.models.baselines.convolutional.HRNet
encoder: hrnet_w32.ms_in1k # any of timm's HRNets
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
