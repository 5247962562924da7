# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_

model: {embedding: 64, hidden: 96, attention: 16, coverage: 0.0, dropout: 0.1, photo_dropout: 0.1}
optimizer: {lr: 0.008}
stages:
  show_attend_tell: {steps: 200, batch_size: 64, min_count: 1, validations: 4}
