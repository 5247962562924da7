# @package _global_
defaults:
  - /data: senticap
  - /backbone: clip
  - _self_

optimizer: {lr: 0.007}
stages:
  factual: {steps: 900, max_epochs: 12, batch_size: 256, min_count: 3}
  styled:
    task: {vectors: en_core_web_md}
    optimizer: {lr: 0.005, weight_decay: 0.0}
    steps: 200
    max_epochs: 5
