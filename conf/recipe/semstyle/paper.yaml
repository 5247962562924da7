# @package _global_
defaults:
  - /data: coco_semstyle
  - /backbone: inception_v3
  - _self_

styles:
  romance: ${data_dir}/bookcorpus/books_txt_full/Romance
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
  terms:
    model: {embedding: 512, hidden: 512, dropout: 0.5, photo_dropout: 0.5}
    decode: {max_length: 21}
    steps: 90000
    min_count: 1
    validations: 20
  language:
    model: {embedding: 512, hidden: 512, dropout: 0.5, tied: false, style_each_step: false}
    steps: 180000
    min_count: 1
    validations: 20
