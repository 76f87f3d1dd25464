# A study's own settings. Any override of train.yaml goes to every row, and these go to a part of the study:
#   row.KEY.SETTING=VALUE       to one row: an override of train.yaml, or seeds
#   row.KEY.predictions=PATH    the masks or COCO JSON of an outside model; predictions.noisy= for other photos
#   score_on.NAME.root=DIR      scores the rows on another data set; takes the settings of `data`, and `part`
#   hydra/launcher=NAME         trains the rows with submitit_local or submitit_slurm
study: null # a name in configs/study, or the path of a YAML file
rows: null # the keys of the rows to run; by default all
seeds: [0]
run_dir: null # for the tables and figures; a new folder under runs/
runs: null # where runs are kept, which studies can share; by default runs/ in run_dir
export: false # write the photos and labels for an outside model, and train nothing
outside_threshold: 0.25 # the least score of an outside model's instance that counts as reported; YOLO's own
timing: # of the FPS column
  size: null # 512 px, or 64 at budget=smoke
  images: null # 100, or 3 at budget=smoke
