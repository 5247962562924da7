# @package _global_
defaults:
  - /data: asset
  - /backbone: pixels
  - _self_

data:
  test: [asset]
optimizer: {lr: 0.003, weight_decay: 0.0}
stages:
  simplifier:
    {subwords: google/flan-t5-base, steps: 512, max_epochs: 4, batch_size: 24, validations: 1,
     val_items: 12}
