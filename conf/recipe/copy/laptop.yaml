# @package _global_
defaults:
  - /data: simplification
  - /backbone: pixels
