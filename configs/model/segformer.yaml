# The MiT encoder, code and weights, is under NVIDIA's licence: non-commercial use only.
_target_: cbsnet.models.baselines.segformer.SegFormer
encoder: mit_b3 # mit_b0 to mit_b5
pretrained: true # ImageNet weights: true to download them, the path of a file, or false
