name: resnet101.a1_in1k
size: 224
grid: 3  # cells a side, besides the pooled vector
pretrained: true
finetune: false
