defaults: [solov2_cpu]
