# @package _global_
defaults:
  - /recipe/cuni_multimodal/demo
  - _self_

stages:
  rescorer:
    model: {embedding: 16, encoder: 16, hidden: 64, training_beam: 4, dropout: 0.0, photo_dropout: 0.0}
    steps: 100
    batch_size: 32
    validations: 1
decode: {beam_size: 10, batch_size: 128}
