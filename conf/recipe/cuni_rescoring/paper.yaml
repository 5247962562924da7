# @package _global_
defaults:
  - /recipe/cuni_multimodal/paper
  - _self_

stages:
  rescorer:
    model: {embedding: 300, encoder: 500, training_beam: 20, dropout: 0.0, photo_dropout: 0.0}
    steps: 10000
    batch_size: 64
    validations: 10
