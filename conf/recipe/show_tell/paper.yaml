# @package _global_
defaults:
  - /data: coco_karpathy
  - /backbone: inception_v3
  - _self_

# The CNN+RNN baseline of Mathews, chapter 6.
model: {cell: gru, embedding: 512, hidden: 512, dropout: 0.5, photo_dropout: 0.5}
optimizer:
  name: adamw
  lr: 0.001
  betas: [0.9, 0.999]
  weight_decay: 0.0
  warmup: 0.0
  decay: 0.0
  clip: 5.0
  clip_by: value
decode: {beam_size: 1, no_repeat_ngram: 0, max_length: 21}  # 22 tokens with the start token
stages:
  show_tell: {steps: 90000, max_words: 10000, min_count: 1, validations: 20}
