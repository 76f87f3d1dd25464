# Shows in seconds that a set-up works. Its scores mean nothing.
name: smoke
steps: 4
mode: resize
size: 64
augment: strong
warmup: 0
validate_every: 1000
drawn_photos: 20
short: true # AM-SOLOv2 then takes its light heads
