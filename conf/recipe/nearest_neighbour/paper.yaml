# @package _global_
defaults:
  - /data: coco_karpathy
  - /backbone: clip
  - _self_
