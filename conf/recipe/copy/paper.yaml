# @package _global_
defaults:
  - /data: newsela
  - /backbone: pixels
