# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

# The term generator of semstyle_variants' row `words`.
terms: {details: [ADJ, NUM], pronouns: true}
optimizer: {lr: 0.007}
stages:
  terms:
    steps: 900
    max_epochs: 12
    batch_size: 256
    decode: {beam_size: 3, length_penalty: 0.7}
