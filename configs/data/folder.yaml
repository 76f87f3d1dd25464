# Your own photos, with labels in any format of docs/labels.md.
root: null
name: null # the folder's
classes: null # defect names, numbered from 1; by default crack, spalling, rebar and then any others found
label_map: {} # label, mask value or colour -> class, `background` or `ignore`
labelled: null # the classes that were marked wherever they occur; by default those found
defect_free: false # the photos have no labels because they show no defect
line_width: 3 # px, of cracks drawn as lines
exclude: [] # names of photos to leave out; * matches anything
source_pattern: null # a regular expression whose first group names the photo that a crop came from
weight: 1 # its share of the training crops, when sets are mixed
split_seed: 0
val: 0.1 # shares of the photos, where the set has no split of its own
test: 0.1
