# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

optimizer: {lr: 0.005}
stages:
  stylenet: {steps: 1000, batch_size: 256, min_count: 6, validations: 2}
