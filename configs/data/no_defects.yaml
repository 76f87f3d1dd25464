# Photos of sound concrete, to mix in against false alarms.
defaults: [folder, _self_]
name: no_defects
root: data/no_defects
defect_free: true
