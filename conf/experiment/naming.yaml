# @package _global_
# Predict the names that people use for the objects in an image.
defaults:
  - /stage@stages.classifiers: default
  - /model@stages.classifiers.model: namer
  - /stage@stages.ranker: default
  - /model: namer
  - _self_

experiment: naming
wordnet: null  # the dict directory of WordNet 3.0; by default it is downloaded
concepts: null  # a directory with a subdirectory of images for each synset; by default ImageNet's classifier
model: {trains_ranker: true}
optimizer: {name: adamw}
stages:
  classifiers:
    task:
      _target_: stylecap.models.naming.tasks.build_naming_task
      wordnet: ${wordnet}
      concepts: ${concepts}
      word_counts: null  # text for the n-gram baseline; by default the captions
      levels: 5
      threshold: 0.95
      min_photos: 5
      imagenet_nouns: ${metrics.imagenet_nouns}
    model:
      balance_nouns: false  # true: Direct-to-noun trains on balanced data
    monitor: loss
    min_count: 1
  ranker:
    start_from: classifiers
    task:
      _target_: stylecap.models.naming.tasks.build_ranking_task
    model: ${model}
    optimizer: {lr: 0.02, weight_decay: 0.0}
    monitor: loss
    min_count: 1
    validations: 1
decode: {max_length: 20}
metrics:
  names: [precision5, recall5, average_precision]
