# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

stages:
  captioner: {steps: 1000, max_epochs: 12, batch_size: 256}
