# @package _global_
# The three weights of SentiCap's loss.
defaults:
  - optuna
  - override /experiment: senticap
  - _self_

hydra:
  sweeper:
    params:
      model.sentiment_weight: interval(0.0, 6.0)
      model.switch_weight: tag(log, interval(0.1, 10))
      model.transfer_weight: tag(log, interval(0.1, 1000))
