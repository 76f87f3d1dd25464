"""Files to samples: readers, splits, augmentation and drawn defects. Nothing here imports torch."""
