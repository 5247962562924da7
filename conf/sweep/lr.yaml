# @package _global_
# The learning rate and weight decay of any experiment.
defaults: [optuna, _self_]

hydra:
  sweeper:
    params:
      optimizer.lr: tag(log, interval(3e-4, 1e-2))
      optimizer.weight_decay: choice(0.0, 0.1, 0.3)
