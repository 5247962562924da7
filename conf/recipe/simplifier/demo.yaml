# @package _global_
defaults:
  - /data: rewrites
  - /backbone: pixels
  - _self_

model: {reranker: null}
optimizer: {lr: 0.005}
stages:
  simplifier: {steps: 40, batch_size: 16, validations: 1, val_items: 16}
decode: {beam_size: 2, max_length: 40, controls: {length: 0.7, difficulty: 0.5, similarity: 0.75}}
