# @package _global_
# The CUNI translator: a GRU encoder and a conditional GRU decoder, on text alone.
defaults:
  - /stage@stages.cuni: translation
  - /model: cuni
  - _self_

experiment: cuni
stages:
  cuni:
    model: ${model}
decode:
  beam_size: 10
  max_length: 80
  no_repeat_ngram: 0
  penalty_form: wu
  length_penalty: 1.5  # the paper has 1.0 for French
metrics:
  names: [bleu, chrf]
  moses: true
