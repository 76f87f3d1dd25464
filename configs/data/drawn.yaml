# Built in and synthetic: drawn concrete with exact masks.
count: ${oc.select:budget.drawn_photos,400}
size: 512
seed: 0
weight: 1
split_seed: 0
val: 0.1
test: 0.1
