# @package _global_
defaults:
  - /recipe/cuni/paper
  - _self_

data: {with_photos: true}
