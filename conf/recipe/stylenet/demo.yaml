# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_

styles:
  romance: generated
optimizer: {lr: 0.008}
model: {embedding: 64, hidden: 96, dropout: 0.1, photo_dropout: 0.1}
stages:
  stylenet: {steps: 400, batch_size: 64, min_count: 1, validations: 2}
