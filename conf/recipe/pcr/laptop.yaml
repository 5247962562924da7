# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

optimizer: {lr: 0.006}
stages:
  detectors: {steps: 200, max_epochs: 3, batch_size: 256, validations: 2}
  pcr: {steps: 500, max_epochs: 12, batch_size: 256, validations: 2}
