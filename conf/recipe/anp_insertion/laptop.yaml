# @package _global_
defaults:
  - /recipe/senticap/laptop
  - _self_

stages:
  styled: {steps: 0}
