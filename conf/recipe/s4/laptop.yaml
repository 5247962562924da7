# @package _global_
defaults:
  - /data: simplification
  - /backbone: pixels
  - _self_

model: {hidden: 128, guided: 0.5, dropout: 0.1}
optimizer: {lr: 0.008}
stages:
  s4: {task: {min_count: 2}, steps: 900, batch_size: 64, max_words: 3000, validations: 2}
  copying: {optimizer: {lr: 0.002}, steps: 150, batch_size: 64, validations: 1}
