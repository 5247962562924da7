# @package _global_
defaults:
  - /recipe/cuni_multimodal/demo
  - /data@stages.cuni.more_data.descriptions.data: described_scenes
  - /data@stages.cuni.more_data.monolingual.data: translated_scenes
  - /data@stages.cuni.more_data.parallel.data: translated_scenes
  - _self_

stages:
  characters: {model: {embedding: 16, hidden: 32}, steps: 40, batch_size: 32, validations: 1}
  reverse:
    model: {embedding: 32, encoder: 32, hidden: 64, attention: 32, dropout: 0.05}
    steps: 150
    batch_size: 32
    min_count: 1
    validations: 1
    decode: {max_length: 20}
  cuni:
    more_data:
      monolingual: {data: {seed: 1}, keep: 200}
      parallel: {data: {seed: 2}, keep: 20}
