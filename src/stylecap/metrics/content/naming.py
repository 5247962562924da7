"""Ranking metrics of predicted names against the nouns of reference captions (Mathews §3.4.2.3)."""

from collections.abc import Sequence, Set

import numpy as np

from stylecap.metrics.score import Score
from stylecap.text.tagging.mentions import extract_caption_nouns

PRECISION_TABLE_TITLE, RECALL_TABLE_TITLE = (
    "Precision by names given, %",
    "Recall by names given, %",
)
_MAX_RANK = 10


def compute_naming_scores(
    texts: Sequence[str], references: Sequence[Sequence[str]], vocabulary: Set[str] | None = None
) -> dict[str, Score]:
    """Compute `precision5`, `recall5`, `average_precision` and `oracle_recall`, over images.

    `oracle_recall` is the recall of the entire list, which no reordering of it can exceed.

    Args:
        texts: Each item's names in rank order. A missing rank counts as incorrect.
        references: Each item's captions, whose noun lemmas are the true names.
        vocabulary: If given, only these nouns are true names.
    """
    hits, relevant_counts = _compute_relevance(texts, references, vocabulary)
    precisions = hits.cumsum(1) / np.arange(1, hits.shape[1] + 1)
    values = {
        "precision5": precisions[:, 4],
        "recall5": hits[:, :5].sum(1) / relevant_counts,
        "average_precision": (precisions * hits).sum(1) / relevant_counts,
        "oracle_recall": hits.sum(1) / relevant_counts,
    }
    suffix = "" if vocabulary is None else f"|vocabulary:{len(vocabulary)}"
    return {
        name: Score.from_item_values(f"{name}|truth:noun-lemmas{suffix}", 100 * item_values)
        for name, item_values in values.items()
    }


def compute_naming_curves(
    texts: Sequence[str], references: Sequence[Sequence[str]], vocabulary: Set[str] | None = None
) -> dict[str, dict[str, float]]:
    """Return precision and recall at k for k from 1 to 10, by table title."""
    hits, relevant_counts = _compute_relevance(texts, references, vocabulary)
    correct_counts = {k: 100 * hits[:, :k].sum(1) for k in range(1, _MAX_RANK + 1)}
    return {
        PRECISION_TABLE_TITLE: {
            str(k): float(counts.mean() / k) for k, counts in correct_counts.items()
        },
        RECALL_TABLE_TITLE: {
            str(k): float((counts / relevant_counts).mean()) for k, counts in correct_counts.items()
        },
    }


def _compute_relevance(
    texts: Sequence[str], references: Sequence[Sequence[str]], vocabulary: Set[str] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the relevance matrix [items, ranks] and each item's relevant noun count [items]."""
    reference_nouns = [
        {noun for noun in nouns if vocabulary is None or noun in vocabulary}
        for nouns in extract_caption_nouns(references)
    ]
    ranked_names = [
        list(dict.fromkeys(text.lower().replace(",", " ").rstrip(".").split())) for text in texts
    ]
    hits = np.zeros((len(texts), max(_MAX_RANK, *map(len, ranked_names))))
    for row, names, nouns in zip(hits, ranked_names, reference_nouns, strict=True):
        row[: len(names)] = [name in nouns for name in names]
    return hits, np.array([max(1, len(nouns)) for nouns in reference_nouns])
