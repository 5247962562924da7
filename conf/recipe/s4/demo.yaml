# @package _global_
defaults:
  - /data: rewrites
  - /backbone: pixels
  - _self_

model: {embedding: 32, hidden: 48, guided: 0.5, dropout: 0.1}
optimizer: {lr: 0.01}
stages:
  s4: {task: {vectors: null, min_count: 3}, steps: 80, batch_size: 32, min_count: 3, validations: 2}
  copying: {model: {guided: 1.0}, optimizer: {lr: 0.006}, steps: 120, batch_size: 32, validations: 1}
decode: {max_length: 40}
