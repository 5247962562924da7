# @package _global_
# What each part of S4 adds (Mathews, Table 5.1).
defaults:
  - override /experiment: s4
  - _self_

ablation:
  title: The parts of S4
  test_set: onestop  # the default for columns without a test set
  columns:
    [bleu1, bleu2, bleu3, bleu4, rouge_l, flesch, words, edit_distance, sari, turkcorpus/bleu4,
     turkcorpus/sari]
  paper:
    source: Mathews (2018), Table 5.1
    data: Newsela
    same_as: newsela
  rows:
    s4:
      overrides: [stages.s4.task.vectors=null, stages.copying.steps=0]
      paper: {bleu1: 63.04, bleu2: 53.60, bleu3: 46.96, bleu4: 41.51, rouge_l: 65.91, flesch: 77.90, words: 15.26, edit_distance: 5.53}
    s4-attn:
      overrides: [stages.s4.task.vectors=null, stages.copying.steps=0, model.attention=false]
      paper: {bleu1: 23.35, bleu2: 13.54, bleu3: 8.77, bleu4: 5.95, rouge_l: 30.69, flesch: 91.68, words: 9.70, edit_distance: 13.46}
    s4-feed:
      overrides: [stages.s4.task.vectors=null, stages.copying.steps=0, model.feeding=false]
      paper: {bleu1: 61.94, bleu2: 51.94, bleu3: 45.14, bleu4: 39.71, rouge_l: 64.75, flesch: 75.49, words: 15.49, edit_distance: 5.94}
    s4+gv:
      overrides: [stages.copying.steps=0]
      paper: {bleu1: 67.51, bleu2: 59.01, bleu3: 52.90, bleu4: 47.75, rouge_l: 70.28, flesch: 73.41, words: 15.34, edit_distance: 3.82}
    s4+bce:
      overrides: [stages.s4.task.vectors=null]
      paper: {bleu1: 65.28, bleu2: 57.23, bleu3: 51.36, bleu4: 46.43, rouge_l: 68.03, flesch: 74.72, words: 15.94, edit_distance: 4.70}
    s4+gv+bce:
      overrides: []
      paper: {bleu1: 68.71, bleu2: 60.80, bleu3: 55.11, bleu4: 50.28, rouge_l: 71.02, flesch: 68.71, words: 15.80, edit_distance: 3.51}
    s4+gv+bce-feed:
      overrides: [model.feeding=false]
      against: s4+gv+bce
      paper: {bleu1: 16.86, bleu2: 7.70, bleu3: 3.52, bleu4: 1.72, rouge_l: 24.42, flesch: 67.91, words: 27.54, edit_distance: 26.08}
    s4+gv+bce+coverage:
      overrides: [model.coverage=1.0]
      against: s4+gv+bce
    original:
      overrides: [experiment=copy]
      paper: {bleu1: 69.84, bleu2: 62.76, bleu3: 57.57, bleu4: 53.10, rouge_l: 75.07, flesch: 64.75, words: 17.12, edit_distance: 0.0}
    ground_truth:
      overrides: [experiment=copy, outputs=references]
      columns: [flesch, words, edit_distance]
      paper: {flesch: 74.69, words: 15.72, edit_distance: 7.30}
    moses:
      # PBMT-R (Wubben et al. 2012), whose outputs are published for TurkCorpus alone.
      scale: laptop
      overrides:
        - experiment=copy
        - "outputs={turkcorpus: '${data_dir}/simplification/system_outputs/turkcorpus/test/tok.low/PBMT-R.tok.low'}"
