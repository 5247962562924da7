"""S4's copy mechanism, and the detection of fact errors."""

import pytest
import torch

from stylecap.data.batch import Schema
from stylecap.data.example import Example
from stylecap.models.simplification.copy_analysis import CopyDecision, build_copying_tables
from stylecap.models.simplification.facts import count_fact_errors
from stylecap.models.simplification.s4 import S4
from stylecap.text.alignment.words import align_words
from stylecap.text.tokenizers.vocabulary import END, START, Vocabulary


def test_copying_tables_match_a_worked_example():
    pair = align_words("he purchased a very big car", "he bought a car")
    decisions = [
        CopyDecision(0, "he"),
        CopyDecision(1, "bought"),
        CopyDecision(2, "one"),
        CopyDecision(4, "car"),
    ]
    oracle, confusion = build_copying_tables([pair], [decisions]).values()
    assert oracle["bleu1"] == pytest.approx(75)
    assert list(confusion.values()) == [2, 0, 1, 1, 1]


def build_s4(**overrides):
    torch.manual_seed(0)
    schema = Schema(Vocabulary([*"ab"]), ["factual"], metadata={"learned": [*"abc"]})
    settings = {"attention": True, "feeding": True, "copy_loss": False, "guided": 0, "dropout": 0}
    return S4(schema, 8, 8, 2, **settings | overrides).eval()


@pytest.mark.parametrize(
    "overrides", [{}, {"feeding": False}, {"copy_loss": True}, {"coverage": 0.5}]
)
@torch.no_grad()
def test_s4_loss_matches_incremental_decoding(overrides):
    """The target is an in-vocabulary word, then an out-of-vocabulary word that is copied."""
    model = build_s4(**overrides)
    batch = model.schema.build_batch([Example("", source="c a")], None, ["a c"])
    state, copy_id, expected = model.start(batch), len(model.schema.target), 0
    for input_id, word, target_id in [(START, "a", 4), (4, "c", None), (copy_id, None, END)]:
        coverage = state.memory.get("coverage")
        log_probs, state = model.step(state, torch.tensor([[input_id]]))
        if model.coverage_weight:
            expected += 0.5 * coverage.minimum(state.memory["coverage"] - coverage).sum()
        assert log_probs.exp().sum() == pytest.approx(1)
        copy_log_prob, position = log_probs[0, 0, copy_id:].max(0)
        expected -= copy_log_prob if target_id is None else log_probs[0, 0, target_id]
        if model.copy_loss:
            expected -= copy_log_prob if "ca"[position] == word else (1 - copy_log_prob.exp()).log()
    assert model.loss(batch).item() == pytest.approx(expected.item(), abs=1e-4)


@torch.no_grad()
def test_s4_coverage_moves_attention_to_unattended_words():
    model = build_s4(coverage=1.0)
    state = model.start(model.schema.build_batch([Example("", source="c a")], None))
    for covered_position in (0, 1):
        state.memory["coverage"] = 50 * torch.eye(3)[None, None, covered_position]
        log_probs, _ = model.step(state, torch.tensor([[START]]))
        assert log_probs[0, 0, -3:].argmax() == 1 - covered_position


@pytest.mark.parametrize(
    ("rewrite", "expected_errors"),
    [
        ("The ship left Oslo in 1921. Anna Berg and two dogs were on it.", (0, 0)),
        ("Two dogs and Anna Berg left Oslo in 1921.", (0, 0)),
        ("Anna Berg left Bergen in 1912 with two dogs.", (2, 2)),
        ("Anna left oslo in 1921 with three dogs.", (3, 1)),
    ],
)
def test_omitted_and_added_facts_are_counted(rewrite, expected_errors):
    source = "Later, in 1921, Anna Berg sailed from Oslo with two dogs."
    assert count_fact_errors(source, rewrite, {"later", "ship"}) == expected_errors
