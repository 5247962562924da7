_target_: stylecap.models.simplification.t5_simplifier.T5Simplifier
rank: 8
reranker: cross-encoder/nli-deberta-v3-xsmall  # any natural language inference model, or null
min_entailment: 0.95  # a rewrite with a lower probability of following from its source is rejected
