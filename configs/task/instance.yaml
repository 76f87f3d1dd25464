_target_: cbsnet.training.instance.InstanceTask
centreline_tolerance: 6 # px
