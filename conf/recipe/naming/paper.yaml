# @package _global_
defaults:
  - /data: sbu
  - /backbone: vgg16
  - _self_

concepts: ${data_dir}/imagenet_flickr
# The thesis fits its classifiers separately, so the optimizer and the steps are ours.
optimizer: {lr: 0.0002, betas: [0.9, 0.999], clip: 0.0}
metrics: {imagenet_nouns: true}
stages:
  classifiers:
    task: {min_photos: 100}
    model: {balance_nouns: true}
    steps: 10000
    batch_size: 512
  ranker: {steps: 2000, batch_size: 256}
