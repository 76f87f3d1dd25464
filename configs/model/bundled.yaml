# Nothing in it pools over a tile, so a pixel's class does not depend on how a photo is tiled.
defaults: [cbsnet_lite, _self_]
encoder_blocks: [1, 2, 2, 1]
transformer: none
aux_branch: false
eca: false
decoder_channels: [96, 64, 32, 16] # at strides 16, 8, 4 and 2
