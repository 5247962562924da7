# @package _global_
defaults:
  - /data: multi30k
  - /backbone: vgg16_conv5
  - _self_

data:
  photos: ${data_dir}/flickr30k
  partial: false
model: {embedding: 300, encoder: 500, hidden: 500, attention: 500, label_smoothing: 0.0,
        dropout: 0.0, photo_dropout: 0.0}
optimizer:
  name: adamw
  lr: 0.0001
  betas: [0.9, 0.999]
  weight_decay: 0.0
  warmup: 0.0
  decay: 0.0
  clip: 0.0
stages:
  # The paper stops early on validation BLEU, and gives no batch size.
  cuni: {steps: 30000, batch_size: 64, min_count: 1, validations: 30}
