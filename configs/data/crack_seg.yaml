# Crack-seg (Roboflow Universe and Ultralytics).
defaults: [folder, _self_]
name: crack_seg
root: data/crack_seg
classes: [crack]
