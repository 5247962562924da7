# @package _global_
# Ways to choose and rank an image's names (Mathews, Table 3.1 and Figure 3.11).
defaults:
  - override /experiment: naming
  - _self_

metrics:
  names: [precision5, recall5, average_precision, oracle_recall]

ablation:
  title: From a photo to names
  columns: ${metrics.names}
  paper:
    source: Mathews (2018), Table 3.1 and section 3.4.3.2
    data: SBU-1KA's labels for precision and recall, and SBU-148K for average precision
  rows:
    basic_name_visual_lang:
      overrides: []
      paper: {precision5: 26.3, recall5: 12.9, average_precision: 34.7}
    ngram_biased:
      overrides: [model.method=ngram, stages.ranker.steps=0]
      paper: {precision5: 19.9, recall5: 10.4}
    direct_to_noun:
      overrides: [model.method=direct, stages.ranker.steps=0]
      paper: {precision5: 20.0, recall5: 10.5}
    direct_on_candidates:
      overrides: [model.method=direct_candidates, stages.ranker.steps=0]
    all_candidates:
      # Three names for each of 20 concepts: the upper bound on the recall of any ranker.
      overrides: [decode.max_length=60]
      columns: [oracle_recall]
    most_frequent_name:
      overrides: [model.method=frequent, stages.ranker.steps=0]
    frequency_described:
      overrides: [model.method=described, stages.ranker.steps=0]
      paper: {precision5: 26.1, recall5: 12.8}
    basic_name_visual:
      overrides: [model.method=visual, stages.ranker.steps=0]
      paper: {average_precision: 33.6}
    lang_scores:
      overrides: ["model.groups=[scores]"]
      paper: {average_precision: 34.1}
    lang_aux:
      overrides: ["model.groups=[aux]"]
    lang_knn:
      overrides: ["model.groups=[knn]"]
    lang_word2vec:
      overrides: ["model.groups=[word2vec]"]
