# @package _global_
# SemStyle's terms and training sets (Mathews, Tables 6.2, 6.3 and 6.6).
defaults:
  - override /experiment: semstyle
  - _self_

metrics:
  names: [bleu1, bleu4, meteor, cider, spice_dep, clf, lm, grulm, term_precision, term_recall]

ablation:
  title: SemStyle variants
  columns: ${metrics.names}
  paper:
    source: Mathews (2018), Tables 6.2, 6.3 and 6.6; beside spice_dep stands its official SPICE
    data: COCO and the romance novels of BookCorpus
  rows:
    full:
      overrides: []
      style: romance
      paper: {bleu1: 45.4, bleu4: 9.3, meteor: 17.3, cider: 40.3, spice_dep: 14.4, clf: 58.9,
              lm: 4.937, grulm: 4.759, term_precision: 62.6, term_recall: 51.7}
    unordered:
      overrides: [terms.ordered=false]
      style: romance
      paper: {bleu1: 44.6, bleu4: 9.3, meteor: 16.6, cider: 40.0, spice_dep: 13.4, clf: 50.1,
              lm: 5.56, grulm: 5.201, term_precision: 59.7, term_recall: 50.1}
    words:
      overrides: [terms.form=words]
      style: romance
      paper: {bleu1: 53.1, bleu4: 13.7, meteor: 19.1, cider: 55.3, spice_dep: 14.6, clf: 40.7,
              lm: 5.208, grulm: 5.096, term_precision: 61.1, term_recall: 51.7}
    lempos:
      overrides: [terms.form=lempos]
      style: romance
      paper: {bleu1: 48.3, bleu4: 9.9, meteor: 18.0, cider: 45.5, spice_dep: 14.8, clf: 53.3,
              lm: 5.24, grulm: 5.09, term_precision: 59.3, term_recall: 50.4}
    thesis_terms:
      # The same as `full` at scale=paper.
      scale: laptop
      overrides: [terms.pronouns=false, "terms.details=[]"]
      style: romance
    attributes:
      # Every style reads adjectives and numbers.
      overrides: [terms.pronouns=false, "terms.details=[]", "terms.keep=[NOUN,VERB,ADJ,NUM]"]
      style: romance
    romonly:
      overrides: ["stages.language.task.styles=[romance]"]
      style: romance
      paper: {bleu1: 38.9, bleu4: 5.7, meteor: 15.6, cider: 29.7, spice_dep: 13.8, clf: 77.0,
              lm: 4.853, grulm: 4.699, term_precision: 62.4, term_recall: 51.1}
    cocoonly:
      overrides: ["stages.language.task.styles=[factual]"]
      style: factual
      paper: {bleu1: 65.1, bleu4: 23.5, meteor: 21.8, cider: 76.4, spice_dep: 15.9, clf: 0.2,
              lm: 6.876, grulm: 6.507, term_precision: 63.6, term_recall: 53.1}
    coco:
      overrides: []
      style: factual
      paper: {bleu1: 65.3, bleu4: 23.8, meteor: 21.9, cider: 76.9, spice_dep: 15.7, clf: 0.3,
              lm: 6.905, grulm: 6.691, term_precision: 63.1, term_recall: 53.2}
