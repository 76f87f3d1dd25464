models: [resunet, hrnet, segformer, utcdnet, cbsnet] # those of Table 6; any in configs/model will do
size: 512 # a multiple of 32
images: 100
run_dir: null # for the table; a new folder under runs/
runs: null # a run, a study or a folder of runs: a model that has one is measured as trained there, with its mIoU
