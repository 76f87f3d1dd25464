defaults: [sgd]
