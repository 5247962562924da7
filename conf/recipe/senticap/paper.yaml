# @package _global_
defaults:
  - /data: senticap_coco2014
  - /backbone: vgg16
  - _self_

optimizer:
  _target_: torch.optim.SGD
  lr: 0.001
  momentum: 0.99
  weight_decay: 0.0
  warmup: 0.0
  decay: 0.0
  clip: 5.0
  clip_by: value
decode: {no_repeat_ngram: 0}
stages:
  factual:
    model: {embedding: 512, hidden: 512, dropout: 0.5, photo_dropout: 0.5}
    monitor: loss
    steps: 90000
    validations: 20
  styled:
    task: {vectors: en_core_web_md}
    min_count: 1
    steps: 1000
    validations: 200
