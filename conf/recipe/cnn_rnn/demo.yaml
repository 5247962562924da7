# @package _global_
defaults:
  - /recipe/show_tell/demo@_global_
  - _self_

styles:
  romance: generated
