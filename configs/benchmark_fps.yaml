models: [resunet, hrnet, segformer, utcdnet, cbsnet] # those of Table 6; any in configs/model will do
size: 512 # a multiple of 32
images: 100
run_dir: null # for the table; a new folder under runs/
runs: null # a run, a study or a folder of runs: a model that has one is measured as trained there, with its mIoU

# Any of the next four gives a comparison of runtimes in place of Table 6.
runtimes: [] # pytorch, cuda_graphs, openvino; all that this machine has if none is named
precisions: [] # fp32, bf16, fp16, int8; likewise
peers: [] # models that the others are compared with
megapixels: 0 # of a whole photo that is timed as well
scored: null # the most validation and test photos of a run that such a comparison scores; all of them
