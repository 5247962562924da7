# @package _global_
# What did not help CUNI: rescoring and self-critical training (section 5).
defaults:
  - override /experiment: cuni_rescoring
  - _self_

ablation:
  title: Rescoring and self-critical training
  columns: [bleu, chrf]
  rows:
    beam_100:
      overrides: [experiment=cuni_multimodal, model.sees=text, decode.beam_size=100, decode.batch_size=8]
    oracle:
      overrides:
        - experiment=cuni_multimodal
        - model.sees=text
        - decode.beam_size=100
        - decode.batch_size=8
        - decode.n_best=100
        - metrics.oracle=true
    classifier:
      overrides: []
    last_states:
      overrides: [stages.rescorer.model.judge=last_states]
    attentive:
      overrides: [stages.rescorer.model.judge=attentive]
    beam_10:
      overrides: [experiment=cuni_multimodal, model.sees=text]
    self_critical_bleu:
      overrides: [experiment=cuni_self_critical]
      against: beam_10
    self_critical_gleu:
      overrides: [experiment=cuni_self_critical, stages.self_critical.criterion.reward=gleu]
      against: beam_10
