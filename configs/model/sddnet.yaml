# An approximation: the original has no public code.
_target_: cbsnet.models.baselines.sddnet.SDDNet
pretrained: false # it has no ImageNet weights
