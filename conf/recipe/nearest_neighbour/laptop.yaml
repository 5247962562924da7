# @package _global_
defaults:
  - /data: flickr8k
  - /backbone: clip
  - _self_
