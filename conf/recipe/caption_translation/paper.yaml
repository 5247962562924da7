# @package _global_
defaults:
  - /recipe/crosslingual/paper
  - /data@stages.cuni.data: multi30k
  - _self_

model: {embedding: 300, encoder: 500, hidden: 500, attention: 500, label_smoothing: 0.0,
        dropout: 0.0, photo_dropout: 0.0}
stages:
  cuni: {steps: 30000, batch_size: 64, min_count: 1, validations: 30}
