# @package _global_
defaults:
  - /data: described_scenes
  - /backbone: pixels
  - _self_

data:
  languages: [de, en]
optimizer: {lr: 0.01}
stages:
  captioner:
    model: {embedding: 32, hidden: 64, attention: 32, dropout: 0.05, photo_dropout: 0.1}
    steps: 150
    batch_size: 32
    validations: 2
