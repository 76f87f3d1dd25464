# SGD needs far more steps than a short budget has.
defaults: [adamw, _self_]
lr: 0.0003
