# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

optimizer: {lr: 0.0015, weight_decay: 0.3}
stages:
  captioner: {steps: 1000, max_epochs: 12, batch_size: 256}
  restyler:
    optimizer: {lr: 0.01, weight_decay: 0.0}
    steps: 400
    validations: 2
    val_items: 200
