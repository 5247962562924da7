# @package _global_
defaults:
  - /recipe/captioner/paper
  - _self_

stages:
  self_critical:
    optimizer: {lr: 0.00005, weight_decay: 0.0}
    steps: 20000
    batch_size: 64
    validations: 20
