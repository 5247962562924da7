# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

optimizer: {lr: 0.005}
stages:
  space:
    steps: 600
    min_count: 6
    validations: 2
  decoder:
    steps: 1200
    min_count: 6
    validations: 2
