# MDMCS (Guo and Bao).
defaults: [folder, _self_]
name: mdmcs
root: data/mdmcs
classes: [crack, spalling, rebar]
label_map: {corrosion: background}
