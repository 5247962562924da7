# @package _global_
defaults:
  - /recipe/cuni_multimodal/demo
  - _self_

stages:
  self_critical: {optimizer: {lr: 0.0005}, steps: 10, batch_size: 16, validations: 1}
