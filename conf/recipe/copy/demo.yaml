# @package _global_
defaults:
  - /data: rewrites
  - /backbone: pixels
