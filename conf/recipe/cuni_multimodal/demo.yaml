# @package _global_
defaults:
  - /recipe/cuni/demo
  - _self_

data: {with_photos: true}
