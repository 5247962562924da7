# @package _global_
defaults:
  - /data: scenes
  - /backbone: pixels
  - _self_

wordnet: generated
concepts: generated
model: {neighbours: 20}
stages:
  classifiers: {task: {threshold: 0.3}, steps: 60, batch_size: 64, validations: 1}
  ranker: {steps: 30, batch_size: 32}
