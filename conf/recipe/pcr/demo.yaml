# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_

model: {hidden: 64, dropout: 0.1}
optimizer: {lr: 0.008}
stages:
  detectors:
    model: {width: 32, photo_dropout: 0.1}
    steps: 50
    batch_size: 64
    min_count: 1
    validations: 1
  pcr: {steps: 300, batch_size: 64, min_count: 1, validations: 3}
