# @package _global_
defaults:
  - /data: multi30k_captions
  - /backbone: vgg16_conv5
  - _self_

data:
  languages: [de, en]
  photos: ${data_dir}/flickr30k
  partial: false
optimizer:
  name: adamw
  lr: 0.0001
  betas: [0.9, 0.999]
  weight_decay: 0.0
  warmup: 0.0
  decay: 0.0
  clip: 0.0
decode: {length_penalty: 1.5}  # the paper's value for German; it gives none for English
stages:
  captioner:
    model: {embedding: 300, hidden: 500, attention: 500, label_smoothing: 0.0,
            dropout: 0.0, photo_dropout: 0.0}
    monitor: bleu
    min_count: 1
    steps: 60000
    batch_size: 64
    validations: 30
