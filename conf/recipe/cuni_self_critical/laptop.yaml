# @package _global_
defaults:
  - /recipe/cuni_multimodal/laptop
  - _self_

stages:
  self_critical: {optimizer: {lr: 0.0002}, steps: 100, batch_size: 64, validations: 1}
