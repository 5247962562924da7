name: google/siglip2-base-patch16-224
library: transformers
size: 224
grid: 3  # grid cells per side, in addition to the pooled vector
upsample: false  # true: accept a grid that is finer than the feature map
keep_aspect_ratio: true  # about size x size pixels, in the photo's own shape
pretrained: true
finetune: false
