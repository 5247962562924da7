# @package _global_
defaults:
  - /recipe/senticap/demo
  - _self_

stages:
  styled: {steps: 0}
