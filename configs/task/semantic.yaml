_target_: cbsnet.training.semantic.SemanticTask
loss: ${loss}
centreline_tolerance: 6 # px
