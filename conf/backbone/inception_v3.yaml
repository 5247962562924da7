name: inception_v3.tv_in1k
size: 299
grid: 0  # grid cells per side, in addition to the pooled vector
upsample: false  # true: accept a grid that is finer than the feature map
pretrained: true
finetune: false
