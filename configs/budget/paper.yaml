# CBS-Net's published recipe: 120 epochs on photos squeezed to 512 × 512.
name: paper
steps: null
mode: resize
size: 512
augment: paper
warmup: 0
validate_every: null
drawn_photos: 2050
short: false
