name: vit_base_patch32_clip_quickgelu_224.openai
size: 224
grid: 3  # grid cells per side, in addition to the pooled vector
upsample: false  # true: accept a grid that is finer than the feature map
hub_file: open_clip_model.safetensors
pretrained: true
finetune: false
