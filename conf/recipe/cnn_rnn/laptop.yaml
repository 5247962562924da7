# @package _global_
defaults:
  - /recipe/show_tell/laptop@_global_
  - _self_
