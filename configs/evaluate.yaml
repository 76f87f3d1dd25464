defaults:
  - _self_
  - trainer: devices
  - data: null # the run's own

run_dir: null
# `unseen` is the official test part, or else every photo, less those that the run learnt from.
# The others are all, train, val and test.
part: unseen
