# @package _global_
defaults:
  - /data: moody_scenes
  - /backbone: pixels
  - _self_

optimizer: {lr: 0.008}
stages:
  factual:
    model: {embedding: 64, hidden: 96, dropout: 0.1, photo_dropout: 0.1}
    steps: 300
    batch_size: 64
    min_count: 1
    validations: 4
  styled: {steps: 100, batch_size: 32, validations: 2}
