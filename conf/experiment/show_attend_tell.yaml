# @package _global_
# Show, Attend and Tell: an LSTM that attends to a grid of features.
defaults:
  - /stage@stages.show_attend_tell: default
  - /model: show_attend_tell
  - _self_

experiment: show_attend_tell
stages:
  show_attend_tell:
    model: ${model}
