name: vit_small_patch14_dinov2.lvd142m
size: 224
grid: 3  # grid cells per side, in addition to the pooled vector
upsample: false  # true: accept a grid that is finer than the feature map
pretrained: true
finetune: false
