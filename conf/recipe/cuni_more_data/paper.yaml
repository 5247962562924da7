# @package _global_
defaults:
  - /recipe/cuni/paper
  - /data@stages.cuni.more_data.descriptions.data: multi30k_captions
  - /data@stages.cuni.more_data.monolingual.data: sentences
  - /data@stages.cuni.more_data.parallel.data: parallel
  - _self_

stages:
  characters: {steps: 20000, batch_size: 64}
  reverse:
    model: {embedding: 300, encoder: 500, hidden: 500, attention: 500, label_smoothing: 0.0,
            dropout: 0.0, photo_dropout: 0.0}
    steps: 30000
    batch_size: 64
    min_count: 1
    validations: 30
  cuni:
    steps: 100000
    more_data:
      descriptions:
        data:
          photos: ${data.photos}
      monolingual:
        data:
          file: ${data_dir}/wmt/sdewac.txt
      parallel:
        data:
          # EU Bookshop, News Commentary and Common Crawl, concatenated.
          train_files:
            - ${data_dir}/wmt/general.en
            - ${data_dir}/wmt/general.de
