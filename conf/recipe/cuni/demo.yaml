# @package _global_
defaults:
  - /data: translated_scenes
  - /backbone: pixels
  - _self_

model: {embedding: 32, encoder: 32, hidden: 64, attention: 32, dropout: 0.05, photo_dropout: 0.1}
optimizer: {lr: 0.01}
stages:
  cuni: {steps: 150, batch_size: 32, min_count: 1, validations: 2}
decode: {max_length: 30}
