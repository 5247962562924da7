# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_

# docs/semstyle.md gives the reasons for these two departures from the thesis.
terms: {details: [ADJ, NUM], pronouns: true}
optimizer: {lr: 0.007}
stages:
  terms:
    steps: 900
    max_epochs: 12
    batch_size: 256
    decode: {beam_size: 3, length_penalty: 0.7}
  language:
    steps: 1600
    min_count: 6
    validations: 3
    val_items: 500
