_target_: stylecap.models.naming.model.ObjectNamingModel
method: ranked  # or visual, described, frequent, direct, direct_candidates, ngram
groups: [scores, aux, knn, word2vec]  # the ranker's feature groups
neighbours: 500
trains_ranker: false
dropout: 0.2
