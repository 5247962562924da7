name: vgg16.tv_in1k
size: 224
grid: 0  # cells a side, besides the pooled vector
pretrained: true
finetune: false
