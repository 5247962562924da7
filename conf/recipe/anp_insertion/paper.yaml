# @package _global_
defaults:
  - /recipe/senticap/paper
  - _self_

stages:
  styled: {steps: 0}
