# @package _global_
# PCR versus Show and Tell, a nearest neighbour and people (Kang, Tables 5 to 7).
defaults:
  - override /experiment: pcr
  - _self_

# Every row uses the data set of `pcr`, and is scored against the same four references.
metrics:
  names: [cider, bleu4, rouge_l, spice_dep]
  leave_one_out: true

ablation:
  title: PCR and its baselines
  columns: ${metrics.names}
  paper:
    source: Kang (2019), Table 5; beside spice_dep stands its SPICE
    data: a split of Flickr8k and scores that are not those of the COCO toolkit
  rows:
    pcr:
      overrides: []
      paper: {cider: 12.74, bleu4: 28.36, rouge_l: 43.14, spice_dep: 16.23}
    show_tell:
      overrides: [experiment=show_tell, "data=${data.name}"]
      paper: {cider: 35.0, bleu4: 27.37, rouge_l: 46.59, spice_dep: 14.59}
    nearest_neighbour:
      overrides: [experiment=nearest_neighbour, "data=${data.name}"]
      paper: {cider: 33.3, bleu4: 30.63, rouge_l: 42.11}
    human:
      overrides: [experiment=human, "data=${data.name}"]
      paper: {cider: 78.65, bleu4: 29.91, rouge_l: 51.19, spice_dep: 25.65}
