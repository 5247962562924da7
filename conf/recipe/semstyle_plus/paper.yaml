# @package _global_
defaults:
  - /data: coco_karpathy
  - /backbone: clip
  - _self_

# No paper specifies these: they are typical sizes for COCO and BookCorpus on one GPU.
styles:
  romance: ${data_dir}/bookcorpus/books_txt_full/Romance
backbone: {grid: 7}
optimizer: {lr: 0.001}
stages:
  captioner:
    model: {width: 512, layers: 4, heads: 8, feedforward: 2048, dropout: 0.1, photo_dropout: 0.1}
    steps: 30000
    batch_size: 256
    validations: 15
  restyler: {model: {rank: 32}, steps: 10000, batch_size: 128, validations: 10}
