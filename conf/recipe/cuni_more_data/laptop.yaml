# @package _global_
defaults:
  - /recipe/cuni_multimodal/laptop
  - /data@stages.cuni.more_data.descriptions.data: multi30k_captions
  - /data@stages.cuni.more_data.monolingual.data: sentences
  - /data@stages.cuni.more_data.parallel.data: parallel
  - _self_

stages:
  characters: {model: {embedding: 32, hidden: 192}, steps: 250, batch_size: 64, validations: 1}
  reverse: {steps: 700, batch_size: 96, validations: 1}
  cuni:
    more_data:
      monolingual:
        data:
          file: ${data_dir}/wmt/leipzig/deu_news_2015_30K-sentences.txt.gz
        keep: 1000
      parallel:
        data:
          train_files:
            - ${data_dir}/wmt/opennmt_ende_sample/src-train.txt.gz
            - ${data_dir}/wmt/opennmt_ende_sample/tgt-train.txt.gz
          tokenised: true
        keep: 100
