"""The finished hypotheses of a search, stored on the device that decodes."""

from math import inf
from typing import NamedTuple

import torch
from torch import Tensor

from stylecap.text.tokenizers.vocabulary import PAD


class Hypothesis(NamedTuple):
    """One generated sequence.

    Attributes:
        token_ids: The tokens, without `END`.
        score: The log-probability divided by the length penalty.
        finished: False if the sequence reached `max_length` before `END`.
    """

    token_ids: list[int]
    score: float
    finished: bool = True


class NBestLists:
    """The `n_best` best finished hypotheses of each item. Of equal scores, the earlier one wins.

    Attributes:
        scores: [batch, n_best], in descending order. An empty slot has -inf.
        token_ids: [batch, n_best, max_length], padded with `PAD`.
        finished_counts: The number of hypotheses that each item has ever finished [batch].
    """

    def __init__(self, batch_size: int, n_best: int, max_length: int, device: torch.device) -> None:
        self.scores = torch.full((batch_size, n_best), -inf, device=device)
        self.token_ids = torch.full((batch_size, n_best, max_length), PAD, device=device)
        self.finished_counts = torch.zeros(batch_size, dtype=torch.long, device=device)

    def add_hypotheses(
        self, item_indices: Tensor, token_ids: Tensor, scores: Tensor, is_finished: Tensor
    ) -> None:
        """Merge candidates into the lists, without reading any value on the host.

        Args:
            item_indices: The items that the candidates belong to [active].
            token_ids: [active, candidates, length]. No earlier call had a greater length.
            scores: [active, candidates].
            is_finished: Which candidates to add [active, candidates].
        """
        n_best, length = self.scores.shape[1], token_ids.shape[2]
        scores = torch.cat([self.scores[item_indices], scores.float().where(is_finished, -inf)], 1)
        token_ids = torch.cat([self.token_ids[item_indices, :, :length], token_ids], 1)
        scores, order = scores.sort(descending=True, stable=True)
        self.scores[item_indices] = scores[:, :n_best]
        self.token_ids[item_indices, :, :length] = select_sequences(token_ids, order[:, :n_best])
        self.finished_counts[item_indices] += is_finished.sum(1)


def select_sequences(sequences: Tensor, indices: Tensor) -> Tensor:
    """Select `indices` [batch, count] of `sequences` [batch, hypotheses, length]."""
    return sequences.gather(1, indices[..., None].expand(-1, -1, sequences.shape[2]))


def list_hypotheses(token_ids: Tensor, scores: Tensor, finished: bool) -> list[list[Hypothesis]]:
    """Copy each item's hypotheses to the host, except those whose score is not finite.

    Args:
        token_ids: [batch, hypotheses, length], padded with `PAD`.
        scores: [batch, hypotheses].
        finished: The value of `Hypothesis.finished`.
    """
    lengths = (token_ids != PAD).sum(2).tolist()
    return [
        [
            Hypothesis(sequence[:length], score, finished)
            for sequence, length, score in zip(*item, strict=True)
            if -inf < score < inf
        ]
        for item in zip(token_ids.tolist(), lengths, scores.tolist(), strict=True)
    ]
