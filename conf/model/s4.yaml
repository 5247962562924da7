_target_: stylecap.models.simplification.s4.S4
embedding: 300
hidden: 512
layers: 2
attention: true
feeding: true  # feed the copied word to the decoder, instead of the copy token
copy_loss: false
guided: 0.0  # the fraction of steps with supervised attention on copied words
dropout: 0.7
coverage: 0.0  # the weight of a coverage loss, against repeated copying; 0 in the thesis
