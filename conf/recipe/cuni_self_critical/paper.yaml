# @package _global_
defaults:
  - /recipe/cuni_multimodal/paper
  - _self_

stages:
  self_critical: {optimizer: {lr: 0.00002}, steps: 5000, batch_size: 64, validations: 10}
