# @package _global_
defaults:
  - /recipe/crosslingual/demo
  - /data@stages.cuni.data: translated_scenes
  - _self_

model: {embedding: 32, encoder: 32, hidden: 64, attention: 32, dropout: 0.05, photo_dropout: 0.1}
stages:
  cuni: {steps: 150, batch_size: 32, min_count: 1, validations: 2}
