# @package _global_
defaults:
  - /recipe/captioner/laptop
  - _self_

stages:
  self_critical:
    optimizer: {lr: 0.0001, weight_decay: 0.0}
    steps: 500
    batch_size: 48
    validations: 2
