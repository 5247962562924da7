# @package _global_
defaults:
  - /data: newsela
  - /backbone: pixels
  - _self_

optimizer:
  name: adamw
  lr: 0.001
  betas: [0.9, 0.999]
  weight_decay: 0.0
  warmup: 0.0
  decay: 0.0
  clip: 0.0
decode: {max_length: 51, no_repeat_ngram: 0}  # 50 words and the end token
stages:
  # The thesis stops early on validation loss.
  s4:
    task:
      vectors: ${data_dir}/glove/glove.840B.300d.txt
    steps: 20000
    batch_size: 256
    validations: 40
  copying: {steps: 4000, batch_size: 256, validations: 10}
