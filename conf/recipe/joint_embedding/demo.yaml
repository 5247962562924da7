# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_

styles:
  romance: generated
optimizer: {lr: 0.008}
stages:
  space:
    model: {space: 32, embedding: 48, hidden: 64, noise: 0.3}
    steps: 200
    batch_size: 64
    min_count: 1
    validations: 2
  decoder:
    model: {space: 32, embedding: 48, hidden: 64, noise: 0.3}
    steps: 250
    batch_size: 64
    min_count: 1
    validations: 2
