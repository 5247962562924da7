# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_

styles:
  romance: generated
optimizer: {lr: 0.008}
stages:
  terms:
    model: {embedding: 64, hidden: 96, dropout: 0.1, photo_dropout: 0.1}
    steps: 250
    batch_size: 64
    min_count: 1
