# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_

styles:
  romance: generated
optimizer: {lr: 0.008}
model: {embedding: 48, hidden: 64}
stages:
  storyteller: {steps: 250, batch_size: 64, min_count: 1, validations: 2}
