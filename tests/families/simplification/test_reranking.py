"""The simplifier's entailment check."""

from pathlib import Path

import pytest
import torch

import stylecap as library

ROOT = Path(__file__).parents[3]
SOURCE = "Last year Pakima, as it happens, purchased the blue box."
BEST_REWRITE = "Last year Pakima bought the blue box."


@pytest.fixture
def pipeline(monkeypatch):
    # The stored adapter names its base model by a path from the repository root.
    monkeypatch.chdir(ROOT)
    pipeline = library.load("tests/stored/models/simplifier", device="cpu")
    assert pipeline.last_model.reranker is None
    pipeline.last_model.reranker = "tests/stored/networks/style_transfer/reranker"
    return pipeline


@pytest.mark.parametrize(("min_entailment", "expected"), [(0, BEST_REWRITE), (0.8, SOURCE)])
def test_source_is_kept_if_no_rewrite_is_entailed(min_entailment, expected, pipeline):
    """The tiny random classifier gives every pair a probability of about one third."""
    pipeline.last_model.min_entailment = min_entailment
    assert pipeline.simplify([SOURCE]) == [expected]


def test_entailed_rewrite_outranks_a_more_probable_one(pipeline, monkeypatch):
    def predict_entailment(name, premises, hypotheses, device):
        assert set(premises) == {SOURCE}
        return torch.tensor([[1e-9 if text == BEST_REWRITE else 1.0, 0] for text in hypotheses])

    target = "stylecap.models.simplification.t5_simplifier.predict_entailment"
    monkeypatch.setattr(target, predict_entailment)
    pipeline.last_model.min_entailment = 0
    [rewrites] = pipeline.simplify([SOURCE], n_best=4)
    assert len(rewrites) > 1
    assert rewrites[-1] == BEST_REWRITE
