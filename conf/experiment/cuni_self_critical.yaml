# @package _global_
# `cuni`, then self-critical training towards sentence BLEU.
defaults:
  - cuni
  - /stage@stages.self_critical: translation
  - /criterion@stages.self_critical.criterion: self_critical
  - _self_

experiment: cuni_self_critical
stages:
  self_critical:
    model: ${model}
    start_from: cuni
    min_count: ${stages.cuni.min_count}
    criterion:
      reward: bleu  # or gleu
      baseline: greedy
      samples: 1
      temperature: 1.0
      photo_dropout: 0.0
      cross_entropy: 0.1
      max_length: 40
