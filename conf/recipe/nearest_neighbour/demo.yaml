# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_
