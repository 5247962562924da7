# Later entries take precedence: the scale, the experiment, its recipe for that scale, then the command line.
defaults:
  - _self_
  - trainer: default
  - callbacks: null
  - logger: csv
  - metrics: native
  - scale: demo
  - experiment: semstyle
  - recipe@_global_: ${experiment}/${scale}
  - debug: null
  - ablation: null
  - sweep: null

seed: 0
run_dir: null  # by default outputs/<experiment>/<time>
fresh: false  # ignore cached stages and scores; cached features and tags are reused
init_from: null  # a saved model for a warm start
resume_from: null  # a finished run to train for more steps, with its optimizer state
split: test  # or val, while you tune
objective: null  # an end-to-end score for Optuna; by default the last stage's best validation
limit: null  # the maximum number of items in each style and test set of each split
data_dir: ${oc.env:STYLECAP_DATA,data}
extra_data: {}  # additional training data: +data@extra_data.coco=coco
outputs: null  # score these instead: sources, references, or '{turkcorpus: FILE}'
mask: []  # mask colours or nouns in the sources: 'mask=[colours,nouns]'
styles: {}  # a directory of books for each style: +styles.detective=DIRECTORY

ablation:
  rows: {}
  row: null  # some rows only: ablation.row=full,words
  seeds: ["${seed}"]

book_filter:
  keywords: 300  # a sentence must contain one of the N most frequent caption words
  limit: 578717  # the maximum number of sentences per style

terms:
  _target_: stylecap.text.terms.extraction.TermRules
  form: frames  # or lempos, or words
  keep: [NOUN, VERB]
  details: []  # parts of speech kept for the factual style alone
  ordered: true
  pronouns: false  # true: he, she and they get the terms of people

# Defaults for every stage.
callbacks: {}  # Lightning callbacks by name: callbacks=early_stopping
optimizer:
  name: muon  # or adamw; or any other: +optimizer._target_=torch.optim.SGD
  lr: 0.003
  weight_decay: 0.1
  betas: [0.9, 0.98]
  schedule: wsd  # warmup-stable-decay; or cosine, linear, inverse_sqrt, constant
  warmup: 0.05  # warmup and decay are fractions of the stage's steps
  decay: 0.7  # for wsd only
  clip: 1.0
  clip_by: norm  # or value
  backbone_lr_scale: 0.02  # with backbone.finetune=true

decode:
  beam_size: 3
  n_best: 1
  min_length: 1
  max_length: 22
  length_penalty: 1.0
  penalty_form: average  # or wu
  no_repeat_ngram: 3
  no_stutter: false  # true: block consecutive repeats of a word
  sample: false
  temperature: 1.0
  top_k: 0
  top_p: 1.0
  strength: null  # from 0 to 1, for a model with adjustable style strength
  controls: {}  # for a simplifier: length, difficulty, similarity
  keep_facts: true  # a simplifier must keep every name and number
  batch_size: 128

metrics:
  names: [bleu1, bleu2, bleu3, bleu4, meteor, rouge_l, cider]
  leave_one_out: false  # hold out one reference, which experiment=human outputs
  moses: false  # bleu, chrf and ter on lowercased Moses tokens, as for Multi30k
  shuffle_photos: false  # score with the images permuted among the items
  oracle: false  # score the best of each decode.n_best list, chosen by the references
  imagenet_nouns: false  # naming: only the nouns of ImageNet count as true names
  custom: {}  # your own metrics by name, each with a _target_; see docs/metrics.md
  meaning_model: facebook/bart-large-mnli  # the entailment model of meaning and style_joint
  fluency_model: null  # a CoLA classifier; by default the packaged head on roberta-base
  bertscore_model: FacebookAI/roberta-large
  bertscore_layer: 17
  retrieval_model: laion/CLIP-ViT-B-32-laion2B-s34B-b79K  # of recall1 and recall5
  objects: auto  # COCO's instances file, for chair_s and chair_i
  word_alignments: null  # auto or a file, for S4's analyses of attention and copying
