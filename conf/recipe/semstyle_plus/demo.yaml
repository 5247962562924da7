# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_

styles:
  romance: generated
optimizer: {lr: 0.008}
stages:
  captioner:
    model: {width: 64, layers: 1, feedforward: 128, dropout: 0.1, photo_dropout: 0.1}
    steps: 200
    batch_size: 64
    min_count: 1
    validations: 4
  restyler: {steps: 40, batch_size: 16, validations: 1, val_items: 32}
