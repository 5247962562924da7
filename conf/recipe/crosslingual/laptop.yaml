# @package _global_
defaults:
  - /data: multi30k_captions
  - /backbone: clip
  - _self_

data:
  languages: [de, en]
optimizer: {lr: 0.004}
stages:
  captioner: {steps: 350, batch_size: 128, validations: 2}
