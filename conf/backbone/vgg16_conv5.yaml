defaults: [vgg16, _self_]

# The 14x14x512 output of VGG-16's last convolution.
grid: 14
before_pooling: true
