# @package _global_
# S4: a GRU simplifier that copies, then a second stage with the copy loss.
defaults:
  - /stage@stages.s4: default
  - /stage@stages.copying: default
  - /model: s4
  - _self_

experiment: s4
stages:
  s4:
    task:
      _target_: stylecap.models.simplification.tasks.build_s4_task
      vectors: en_core_web_md  # or a GloVe file; null to train every embedding
      learned: 5000
      min_count: 1
      longest: 50  # in words; longer sentences are excluded from training
    reads: []
    model: ${model}
    monitor: loss
    min_count: 7
    max_words: 10000
    val_items: 1024
  copying:
    start_from: s4
    task: ${stages.s4.task}
    reads: []
    model:
      _target_: ${model._target_}
      embedding: ${model.embedding}
      hidden: ${model.hidden}
      layers: ${model.layers}
      attention: ${model.attention}
      feeding: ${model.feeding}
      copy_loss: ${model.attention}
      guided: 0.0
      dropout: ${model.dropout}
      coverage: ${model.coverage}
    monitor: loss
    min_count: ${stages.s4.min_count}
    max_words: ${stages.s4.max_words}
    val_items: ${stages.s4.val_items}
decode: {beam_size: 1, max_length: 100, no_repeat_ngram: 0}
metrics:
  names: [bleu1, bleu2, bleu3, bleu4, rouge_l, flesch, words, edit_distance, sari]
  word_alignments: auto
