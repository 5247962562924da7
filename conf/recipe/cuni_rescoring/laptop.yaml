# @package _global_
defaults:
  - /recipe/cuni_multimodal/laptop
  - _self_

stages:
  rescorer: {steps: 220, batch_size: 32, validations: 1}
