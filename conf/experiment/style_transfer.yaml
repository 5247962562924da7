# @package _global_
# A pretrained decoder with a LoRA adapter, which rewrites a plain caption freely in any style.
defaults:
  - /stage@stages.style_transfer: default
  - /model: style_transfer
  - _self_

experiment: style_transfer
stages:
  style_transfer:
    task:
      _target_: stylecap.models.style_transfer.tasks.build_rewriting_task
      pairs: null  # a directory of pairs; by default the packaged ones
      offered_styles:
        [romance, detective, fairytale, shakespeare, noir, pirate, gothic, nature_documentary,
         sports_commentary, humorous, positive, negative]
      passes: 2
    reads: []
    model: ${model}
    monitor: loss
    batch_size: 3  # packs of six pairs
    max_epochs: 1
    min_count: 1
    max_words: 1  # the model uses its own tokenizer
    validations: 4
optimizer: {name: adamw, lr: 0.0008, weight_decay: 0.0, warmup: 0.03, decay: 0.8}
decode:
  {sample: true, temperature: 0.5, top_k: 40, top_p: 0.95, max_length: 32, strength: 0.7,
   beam_size: 1, length_penalty: 0.0, no_repeat_ngram: 0, batch_size: 16}
metrics:
  names: [bleu4, unique, stock_phrase]
  leave_one_out: true  # one reference of each image is the plain caption
