# @package _global_
defaults:
  - /data: translated_scenes
  - /backbone: pixels
  - _self_

model:
  {width: 48, encoder_layers: 1, decoder_layers: 1, feedforward: 96, dropout: 0.05,
   source_dropout: 0.0, word_dropout: 0.0, photo_dropout: 0.1}
optimizer: {lr: 0.01}
stages:
  translator: {steps: 200, batch_size: 32, pieces: 150, validations: 2}
decode: {max_length: 40}
