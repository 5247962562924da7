"""The concept detectors and the direct-to-noun classifiers."""

from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from sklearn.linear_model import LogisticRegression

from stylecap.data.batch import Schema
from stylecap.models.naming import concept_detectors
from stylecap.models.naming.model import ObjectNamingModel
from stylecap.text.imagenet_nouns import load_imagenet_nouns
from stylecap.text.tokenizers.vocabulary import Vocabulary


def test_streamed_detectors_match_scikit_learn(monkeypatch):
    monkeypatch.setattr(concept_detectors, "_BATCH_SIZE", 16)
    torch.manual_seed(0)
    labels = ["ball"] * 10 + ["box"] * 20 + ["cone"] * 40
    features = 3 * torch.randn(70, 6) + torch.tensor([len(label) for label in labels])[:, None]
    batch_sizes = []

    def load_batch(paths):
        batch_sizes.append(len(paths))
        return features[[int(path.name) for path in paths], None]

    detectors = concept_detectors.train_detectors(
        SimpleNamespace(store=object(), load_batch=load_batch),
        {Path(str(index)): label for index, label in enumerate(labels)},
        torch.device("cpu"),
    )
    assert max(batch_sizes) == 16
    inputs = ((features - features.mean(0)) / features.std(0).mean()).numpy()
    for synset, probabilities in zip(detectors.synsets, detectors(features).T, strict=True):
        classifier = LogisticRegression(alpha=10 / 70, class_weight="balanced", tol=1e-6)
        classifier.fit(inputs, [label == synset for label in labels])
        expected = classifier.predict_proba(inputs)[:, 1]
        assert probabilities.numpy() == pytest.approx(expected, abs=0.005)


def test_balanced_noun_loss_weights_both_classes_equally_and_stays_calibrated():
    schema = Schema(Vocabulary(["thing"]), ["factual"], feature_shape=(1, 2))
    model = ObjectNamingModel(schema, "direct", [], 1, False, 0.0, balance_nouns=True)
    model.noun_frequencies = torch.tensor([0.1])
    labels = torch.tensor([1.0] + [0.0] * 9)[:, None]
    logits = torch.full((10, 1), 0.1).logit().requires_grad_()
    model._compute_noun_loss(logits, labels).backward()
    assert (logits.grad[0].item(), logits.grad[1:].sum().item()) == pytest.approx((-0.5, 0.5))


def test_imagenet_nouns_are_objects():
    nouns = load_imagenet_nouns()
    assert {"dog", "tree", "beach", "tennis_ball"} <= nouns
    assert nouns.isdisjoint({"yesterday", "idea"})
