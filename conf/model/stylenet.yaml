_target_: stylecap.models.semstyle.stylenet.StyleNet
embedding: 192
hidden: 256
dropout: 0.2
photo_dropout: 0.3
noise: 0.01  # replaces the image for a book's sentence; an image embedding has a scale of 1
