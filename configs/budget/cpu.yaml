name: cpu
steps: 1000
mode: crop
size: 256
augment: strong
warmup: 0.03
validate_every: 200
drawn_photos: 400
short: true # AM-SOLOv2 then takes its light heads
