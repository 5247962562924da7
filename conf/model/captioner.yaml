_target_: stylecap.models.captioner.Captioner
width: 256
layers: 2
heads: 4
feedforward: 512
dropout: 0.15
photo_dropout: 0.3
label_smoothing: 0.1
