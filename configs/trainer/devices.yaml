accelerator: auto # or cpu, cuda, mps
devices: null # every GPU, or one CPU process
num_nodes: 1
precision: auto # or fp32, bf16, fp16
workers: null # that read data: up to 8 for each GPU, none on a CPU
