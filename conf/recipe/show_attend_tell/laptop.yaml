# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

optimizer: {lr: 0.004}
stages:
  show_attend_tell: {steps: 900, max_epochs: 12, batch_size: 256}
