# @package _global_
defaults:
  - /recipe/captioner/demo
  - _self_

stages:
  self_critical:
    optimizer: {lr: 0.0005}
    steps: 20
    batch_size: 16
    min_count: 1
    validations: 2
