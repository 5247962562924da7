# @package _global_
defaults:
  - /data: moody_scenes
  - /backbone: pixels
  - _self_

model: {width: 64, layers: 1, feedforward: 128, dropout: 0.1, photo_dropout: 0.1}
optimizer: {lr: 0.008}
stages:
  captioner: {steps: 200, batch_size: 64, min_count: 1, validations: 4}
