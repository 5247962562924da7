name: resnet152.a1_in1k
size: 224
grid: 3  # grid cells per side, in addition to the pooled vector
upsample: false  # true: accept a grid that is finer than the feature map
pretrained: true
finetune: false
