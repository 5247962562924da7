# @package _global_
defaults:
  - /recipe/cuni/laptop
  - _self_

data: {with_photos: true}
stages:
  cuni: {steps: 700, max_epochs: null, batch_size: 96, validations: 2}
