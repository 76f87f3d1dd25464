"""Networks. Each takes `num_classes` and `pretrained` as keywords, and RGB photos scaled to 0–1."""
