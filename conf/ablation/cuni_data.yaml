# @package _global_
# More data for the CUNI system (Helcl and Libovický, Table 3).
defaults:
  - override /experiment: cuni_more_data
  - _self_

# Every row trains for the same number of epochs, so it sees each real pair equally often.
stages:
  cuni:
    steps: 10000000
    max_epochs: ${ablation.epochs.${scale}}

ablation:
  title: More data
  epochs: {demo: 8, laptop: 9.6, paper: 66}  # those of the recipe without more data
  columns: [bleu, chrf]
  paper:
    source: Helcl and Libovický (2017), Table 3
    data: all 29,000 pairs with their photos, and whole test sets
  rows:
    textual:
      overrides: [stages.cuni.more_data=null]
      paper: {test_2016_flickr/bleu: 34.6, test_2017_flickr/bleu: 28.5, test_2017_mscoco/bleu: 23.2}
    task2:
      overrides: [stages.cuni.more_data.monolingual=null, stages.cuni.more_data.parallel=null]
      paper: {test_2016_flickr/bleu: 36.6, test_2017_flickr/bleu: 28.5, test_2017_mscoco/bleu: 24.1}
    additional:
      overrides: []
      paper: {test_2016_flickr/bleu: 36.8, test_2017_flickr/bleu: 31.1, test_2017_mscoco/bleu: 26.6}
    concatenated_task2:
      overrides:
        - model.sees=concatenated
        - data.with_photos=true
        - stages.cuni.more_data.monolingual=null
        - stages.cuni.more_data.parallel=null
      paper: {test_2016_flickr/bleu: 36.0, test_2017_flickr/bleu: 26.3, test_2017_mscoco/bleu: 23.3}
    hierarchical_task2:
      overrides:
        - model.sees=hierarchical
        - data.with_photos=true
        - stages.cuni.more_data.monolingual=null
        - stages.cuni.more_data.parallel=null
      paper: {test_2016_flickr/bleu: 34.4, test_2017_flickr/bleu: 29.5, test_2017_mscoco/bleu: 25.7}
