# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

optimizer: {lr: 0.005}
stages:
  storyteller: {steps: 1200, min_count: 6, validations: 2}
