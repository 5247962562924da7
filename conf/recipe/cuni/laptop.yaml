# @package _global_
defaults:
  - /data: multi30k
  - /backbone: clip
  - _self_

optimizer: {lr: 0.004}
stages:
  cuni: {steps: 1600, max_epochs: 20, batch_size: 128, validations: 3}
