# @package _global_
defaults:
  - /data: flickrstyle
  - /backbone: clip
  - _self_

optimizer: {lr: 0.0015, weight_decay: 0.3}
stages:
  captioner: {steps: 1000, max_epochs: 12, batch_size: 256}
decode: {strength: 0.65}
