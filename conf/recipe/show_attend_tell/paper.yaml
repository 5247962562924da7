# @package _global_
defaults:
  - /data: coco_karpathy
  - /backbone: vgg16_conv5
  - _self_

model: {embedding: 512, hidden: 1024, attention: 512, coverage: 1.0, dropout: 0.5, photo_dropout: 0.0}
optimizer:
  name: adamw
  lr: 0.001
  betas: [0.9, 0.999]
  weight_decay: 0.0
  warmup: 0.0
  decay: 0.0
  clip: 5.0
  clip_by: value
decode: {no_repeat_ngram: 0}
stages:
  show_attend_tell: {steps: 150000, batch_size: 64, max_words: 10000, min_count: 1, validations: 20}
