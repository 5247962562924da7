"""Beam search and sampling. Greedy decoding is a beam of one."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stylecap.decoding.generation_config import GenerationConfig
from stylecap.decoding.n_best import Hypothesis as Hypothesis
from stylecap.decoding.n_best import NBestLists, list_hypotheses, select_sequences
from stylecap.decoding.protocol import Decoder
from stylecap.text.tokenizers.vocabulary import END, PAD, START, UNKNOWN

_TOP_K_GROUP_SIZE = 16


@torch.no_grad()
def search_hypotheses(
    decoder: Decoder,
    batch: Any,
    config: GenerationConfig,
    seeds: Sequence[int],
    max_lengths: Sequence[int] = (),
) -> list[list[Hypothesis]]:
    """Decode a batch with beam search, or by sampling. No item depends on the rest of the batch.

    In the shapes below, `active` counts the items that are still being decoded. That count is
    the only value that a step reads from the device.

    Args:
        decoder: Gives the log-probabilities of each step.
        batch: The argument of `decoder.start`.
        config: The decode settings.
        seeds: The sampling seed of each item. Its length is the batch size.
        max_lengths: Optionally, a step limit for each item. An item that reaches its limit keeps
            only its finished hypotheses.

    Returns:
        From 1 to `config.n_best` hypotheses for each item, finished ones first, then by score.
    """
    batch_size = len(seeds)
    beam_size = config.n_best if config.sample else config.beam_size
    max_length_penalty = config.compute_length_penalty(config.max_length)

    # Beam search starts from one hypothesis, and sampling from one for each sample.
    initial_size = beam_size if config.sample else 1
    state = decoder.start(batch)
    device = state.device
    active_indices = torch.arange(batch_size, device=device)  # [active]
    state = state.reorder(active_indices, active_indices.new_zeros(batch_size, initial_size))
    sequences = active_indices.new_full((batch_size, initial_size, 1), START)
    scores_accumulated = torch.zeros(batch_size, initial_size, device=device)  # [active, beam]
    uniform_draws = draw_uniform(seeds, config).to(device) if config.sample else None
    step_limits = torch.tensor(max_lengths, device=device) if max_lengths else None
    finished = NBestLists(batch_size, config.n_best, config.max_length, device)

    for length in range(1, config.max_length + 1):
        # (1) Run the decoder, and mask the tokens that may not follow: [active, beam, vocabulary].
        log_probs, state = decoder.step(state, sequences[..., -1])
        _mask_banned_tokens(log_probs, sequences, config)

        # (2) Select the candidate tokens of each hypothesis: [active, beam, candidates].
        if uniform_draws is not None:
            step_draws = uniform_draws[active_indices, length - 1]
            token_log_probs, token_ids = sample_tokens(log_probs, step_draws, config)
        else:
            # One more than the beam size, because END does not occupy a slot in the beam.
            candidate_count = min(beam_size + 1, log_probs.shape[2])
            token_log_probs, token_ids = _select_top_k(log_probs, candidate_count)

        # (3) Rank all candidates of an item by accumulated score: [active, beam * candidates].
        candidate_scores = (scores_accumulated[..., None] + token_log_probs).flatten(1)
        candidate_scores, order = candidate_scores.sort(descending=True, stable=True)
        parent_beam_indices = order // token_log_probs.shape[2]
        token_ids = token_ids.flatten(1).gather(1, order)

        # (4) Finish the candidates that end in END and rank within the beam.
        is_end = token_ids == END
        is_finished = (is_end & candidate_scores.isfinite())[:, :beam_size]
        finished.add_hypotheses(
            active_indices,
            select_sequences(sequences[..., 1:], parent_beam_indices[:, :beam_size]),
            candidate_scores[:, :beam_size] / config.compute_length_penalty(length),
            is_finished,
        )

        # (5) Extend the best other candidates into the next beam: [active, beam, length + 1].
        unfinished_scores = candidate_scores.masked_fill(is_end, -inf)
        unfinished_scores, order = unfinished_scores.sort(descending=True, stable=True)
        scores_accumulated, best_indices = unfinished_scores[:, :beam_size], order[:, :beam_size]
        parent_beam_indices = parent_beam_indices.gather(1, best_indices)
        prefixes = select_sequences(sequences, parent_beam_indices)
        sequences = torch.cat([prefixes, token_ids.gather(1, best_indices)[..., None]], 2)

        # (6) Drop the items whose n-best list is final, or that reached their step limit.
        score_upper_bounds = scores_accumulated[:, 0] / max_length_penalty
        is_active = score_upper_bounds > finished.scores[active_indices, -1]
        is_active &= finished.finished_counts[active_indices] < beam_size
        if step_limits is not None:
            is_active &= step_limits[active_indices] > length
        remaining_rows = is_active.nonzero()[:, 0]
        if len(remaining_rows) < len(active_indices):
            active_indices = active_indices[remaining_rows]
            sequences = sequences[remaining_rows]
            scores_accumulated = scores_accumulated[remaining_rows]
            parent_beam_indices = parent_beam_indices[remaining_rows]
        if not len(remaining_rows):
            break

        # (7) Reorder the decoder state to match the new beam.
        state = state.reorder(remaining_rows, parent_beam_indices)

    # (8) Rank the hypotheses that reached `config.max_length` after the finished ones.
    results = list_hypotheses(finished.token_ids[..., :length], finished.scores, finished=True)
    unfinished = list_hypotheses(
        sequences[..., 1:], scores_accumulated / max_length_penalty, finished=False
    )
    for item_index, hypotheses in zip(active_indices.tolist(), unfinished, strict=True):
        results[item_index] += hypotheses
    return [item[: config.n_best] or [Hypothesis([], -inf, finished=False)] for item in results]


def sample_tokens(
    log_probs: Tensor, uniform_draws: Tensor, config: GenerationConfig
) -> tuple[Tensor, Tensor]:
    """Sample one token for each hypothesis, by inverse transform sampling.

    Args:
        log_probs: [batch, hypotheses, vocabulary].
        uniform_draws: Numbers in [0, 1), [batch, hypotheses].
        config: Gives `temperature`, `top_k` and `top_p`.

    Returns:
        The tokens' entries in `log_probs`, and their IDs. Both are [batch, hypotheses, 1].
    """
    logits, candidate_ids = log_probs, None
    if config.top_k or config.top_p < 1:
        vocabulary_size = log_probs.shape[2]
        logits, candidate_ids = log_probs.topk(
            min(config.top_k or vocabulary_size, vocabulary_size)
        )
    probs = (logits / config.temperature).softmax(2).nan_to_num()
    if config.top_p < 1:
        probs = probs.masked_fill(probs.cumsum(2) - probs >= config.top_p, 0)
    cumulative_probs = probs.cumsum(2)
    # The threshold is above 0, so a token with probability 0 is never the first to reach it.
    thresholds = (1 - uniform_draws[..., None]) * cumulative_probs[..., -1:]
    indices = torch.searchsorted(cumulative_probs, thresholds)
    token_ids = indices if candidate_ids is None else candidate_ids.gather(2, indices)
    return logits.gather(2, indices), token_ids


def draw_uniform(seeds: Sequence[int | Sequence[int]], config: GenerationConfig) -> Tensor:
    """Return the random numbers of all steps: [batch, max_length, n_best]."""
    shape = (config.max_length, config.n_best)
    draws = [np.random.default_rng(seed).random(shape, np.float32) for seed in seeds]
    return torch.from_numpy(np.stack(draws))


def _mask_banned_tokens(log_probs: Tensor, sequences: Tensor, config: GenerationConfig) -> None:
    """Mask special tokens, END before `min_length`, and repetitions in `log_probs`, in place."""
    generated_length = sequences.shape[2] - 1
    banned_ids = [PAD, START, UNKNOWN]
    if generated_length < config.min_length:
        banned_ids.append(END)
    # Indexing with the list would copy it to the device, and wait for that.
    for token_id in banned_ids:
        log_probs[..., token_id].fill_(-inf)
    if config.no_stutter:
        log_probs.scatter_(2, sequences[..., -1:], -inf)
    ngram_size = config.no_repeat_ngram
    if 0 < ngram_size <= generated_length:
        ngrams = sequences[..., 1:].unfold(2, ngram_size, 1)
        current_prefix = sequences[:, :, None, generated_length + 2 - ngram_size :]
        prefix_matches = (ngrams[..., :-1] == current_prefix).all(3)
        log_probs.scatter_(2, ngrams[..., -1].where(prefix_matches, PAD), -inf)


def _select_top_k(log_probs: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Return `log_probs.topk(k)`, searching only the k token groups with the highest maxima.

    On a CPU, `topk` over the whole vocabulary is several times slower than `amax`.
    """
    group_count, remainder = divmod(log_probs.shape[2], _TOP_K_GROUP_SIZE)
    if not log_probs.is_cpu or group_count < 8 * k:
        return log_probs.topk(k)
    # Group g holds the tokens g, g + group_count, g + 2 * group_count, and so on.
    grouped_size = group_count * _TOP_K_GROUP_SIZE
    groups = log_probs[..., :grouped_size].unflatten(2, (_TOP_K_GROUP_SIZE, group_count))
    best_groups = groups.amax(2).topk(k).indices
    grouped_ids = best_groups[..., None] + torch.arange(0, grouped_size, group_count)
    remainder_ids = torch.arange(grouped_size, grouped_size + remainder)
    remainder_ids = remainder_ids.expand(*log_probs.shape[:2], remainder)
    candidate_ids = torch.cat([grouped_ids.flatten(2), remainder_ids], 2)
    top_log_probs, indices = log_probs.gather(2, candidate_ids).topk(k)
    return top_log_probs, candidate_ids.gather(2, indices)
