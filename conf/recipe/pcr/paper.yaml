# @package _global_
defaults:
  - /data: coco2017
  - /backbone: resnet152
  - _self_

# Each detector is a full ResNet-152. A batch needs several GPUs: add trainer=ddp.
backbone: {grid: 7, finetune: true}
groups: [object, verb, adjective, conjunction, preposition]
model: {hidden: 512, detector_weight: 0.0, dropout: 0.0}
optimizer:
  name: adamw
  lr: 0.001
  betas: [0.9, 0.999]
  weight_decay: 0.0
  warmup: 0.0
  decay: 0.0
  clip: 0.0
  backbone_lr_scale: 1.0
decode: {beam_size: 1, no_repeat_ngram: 0}
stages:
  detectors: {model: {width: 1024, photo_dropout: 0.0}, steps: 20000, min_count: 6, validations: 10}
  pcr: {steps: 40000, min_count: 6, validations: 20}
