"""Precision and recall of predicted names."""

import pytest

from stylecap.metrics.content.naming import (
    PRECISION_TABLE_TITLE,
    RECALL_TABLE_TITLE,
    compute_naming_curves,
    compute_naming_scores,
)


def test_naming_scores_match_a_worked_example():
    texts, references = ["dog, tree, ball, dog", ""], [["The dogs have a ball on the beach."]] * 2
    scores = {name: score.value for name, score in compute_naming_scores(texts, references).items()}
    first_item_scores = {
        "precision5": 2 / 5,
        "recall5": 2 / 3,
        "average_precision": (1 + 2 / 3) / 3,
        "oracle_recall": 2 / 3,
    }
    assert scores == pytest.approx({name: 50 * value for name, value in first_item_scores.items()})
    curves = compute_naming_curves(texts, references)
    assert (curves[PRECISION_TABLE_TITLE]["2"], curves[RECALL_TABLE_TITLE]["2"]) == pytest.approx(
        (25, 50 / 3)
    )


def test_vocabulary_limits_the_true_names():
    references = [["The dogs have a ball on the beach."]]
    scores = compute_naming_scores(["dog, ball"], references, {"dog", "beach"})
    assert (scores["precision5"].value, scores["recall5"].value) == pytest.approx((20, 50))
    assert scores["recall5"].signature.endswith("|vocabulary:2")
