# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

optimizer: {lr: 0.007}
stages:
  show_tell: {steps: 900, max_epochs: 12, batch_size: 256}
