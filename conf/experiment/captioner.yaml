# @package _global_
# Our best descriptive model: a small Transformer decoder.
defaults:
  - /stage@stages.captioner: default
  - /model: captioner
  - _self_

experiment: captioner
stages:
  captioner:
    model: ${model}
