# @package _global_
defaults:
  - /data: coco_karpathy
  - /backbone: inception_v3
  - _self_

styles:
  romance: ${data_dir}/bookcorpus
optimizer: {name: adamw, lr: 0.001, weight_decay: 0.0, warmup: 0.0, decay: 0.0, clip: 5.0, clip_by: value}
stages:
  space:
    model: {space: 512, embedding: 512, hidden: 512, dropout: 0.5, noise: 0.0}
    steps: 90000
    min_count: 1
    validations: 20
  decoder:
    model: {space: 512, embedding: 512, hidden: 512, dropout: 0.5, noise: 0.0}
    steps: 90000
    min_count: 1
    validations: 20
