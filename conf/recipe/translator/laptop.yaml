# @package _global_
defaults:
  - /data: multi30k
  - /backbone: clip
  - _self_

model: {dropout: 0.15, word_dropout: 0.05, source_dropout: 0.0}
optimizer: {lr: 0.004, weight_decay: 0.1}
stages:
  translator: {copies: 2, steps: 4000, max_epochs: 60, batch_size: 128, validations: 2}
