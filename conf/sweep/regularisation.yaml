# @package _global_
# Dropout and label smoothing, for an experiment with one model.
defaults: [optuna, _self_]

hydra:
  sweeper:
    params:
      model.dropout: interval(0.05, 0.5)
      model.photo_dropout: interval(0.0, 0.6)
      model.label_smoothing: choice(0.0, 0.1)
