"""Samples continuations of many requests that share one prompt prefix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.overrides import TorchFunctionMode

from stylecap.decoding.generation_config import GenerationConfig
from stylecap.decoding.search import draw_uniform, sample_tokens

# Removing finished rows copies the key-value cache, so it waits until this fraction has finished.
_MIN_FINISHED_FRACTION = 0.125


class Continuation(NamedTuple):
    """One sample.

    Attributes:
        token_ids: Without the end token.
        log_prob: The sum over its tokens and the end token, at temperature 1.
        is_finished: False if `max_length` cut it off.
    """

    token_ids: list[int]
    log_prob: float
    is_finished: bool


class WeightFirstLinear(TorchFunctionMode):
    """Computes a float32 linear layer on a CPU as `(weight @ input.T).T`.

    With the few rows of a decoding step, MKL is up to three times as fast in this order.
    """

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is torch.nn.functional.linear and len(args) == 3 and args[2] is None:
            inputs, weight, _ = args
            if inputs.is_cpu and inputs.dtype == torch.float32:
                outputs = weight @ inputs.flatten(0, -2).T
                return outputs.T.contiguous().unflatten(0, inputs.shape[:-1])
        return func(*args, **(kwargs or {}))


@torch.inference_mode()
def sample_continuations(
    decoder: Any,
    prefix_ids: list[int],
    request_ids: Sequence[list[int]],
    seeds: Sequence[Sequence[int]],
    config: GenerationConfig,
    eos_token_id: int,
) -> list[Continuation]:
    """Sample `config.n_best` continuations of each request.

    The prefix is encoded once, and each request once. A request's random draws depend only on its
    seed.

    Args:
        decoder: A causal language model of transformers.
        prefix_ids: The tokens that precede every request.
        request_ids: The tokens of each request.
        seeds: The entropy of each request's random generator.
        config: Supplies `n_best`, `max_length`, `temperature`, `top_k` and `top_p`.
        eos_token_id: The token that ends a continuation.

    Returns:
        The continuations of the first request, then those of the second, and so on.
    """
    device, sample_count = decoder.device, config.n_best
    logits, cache, attention_mask = _prefill(decoder, prefix_ids, request_ids)
    cache.batch_repeat_interleave(sample_count)
    logits = logits.repeat_interleave(sample_count, 0)
    attention_mask = attention_mask.repeat_interleave(sample_count, 0)

    draws = draw_uniform(seeds, config).transpose(1, 2).flatten(0, 1).to(device)  # [rows, steps]
    token_ids = torch.full(draws.shape, eos_token_id, device=device)
    total_log_probs = torch.zeros(len(draws), device=device)
    rows = torch.arange(len(draws), device=device)
    is_active = torch.ones_like(rows, dtype=torch.bool)

    for step in range(config.max_length):
        log_probs = logits.log_softmax(-1, dtype=torch.float32)[:, None]
        chosen_log_probs, next_ids = sample_tokens(log_probs, draws[rows, step, None], config)
        next_ids = next_ids.flatten().where(is_active, eos_token_id)
        token_ids[rows, step] = next_ids
        total_log_probs[rows] += chosen_log_probs.flatten() * is_active
        is_active &= next_ids != eos_token_id

        active_count = int(is_active.sum())
        if active_count == 0 or step + 1 == config.max_length:
            break
        if active_count <= (1 - _MIN_FINISHED_FRACTION) * len(rows):
            indices = is_active.nonzero()[:, 0]
            cache.batch_select_indices(indices)
            rows, next_ids, is_active = rows[indices], next_ids[indices], is_active[indices]
            attention_mask = attention_mask[indices]
        position_ids = attention_mask.sum(1, keepdim=True)
        attention_mask = torch.nn.functional.pad(attention_mask, (0, 1), value=1)
        with WeightFirstLinear():
            logits = decoder(
                input_ids=next_ids[:, None],
                attention_mask=attention_mask,
                position_ids=position_ids,
                cache=cache,
                use_cache=True,
            ).logits[:, -1]

    return [
        Continuation(row[: row.index(eos_token_id)], log_prob, True)
        if eos_token_id in row
        else Continuation(row, log_prob, False)
        for row, log_prob in zip(token_ids.tolist(), total_log_probs.tolist(), strict=True)
    ]


def _prefill(
    decoder: Any, prefix_ids: list[int], request_ids: Sequence[list[int]]
) -> tuple[Tensor, Any, Tensor]:
    """Return the next-token logits [requests, vocabulary], the cache, and its attention mask."""
    prefix = torch.tensor([prefix_ids], device=decoder.device)
    cache = decoder(input_ids=prefix, use_cache=True, logits_to_keep=1).cache
    cache.batch_repeat_interleave(len(request_ids))

    requests = [torch.tensor(row, device=decoder.device) for row in request_ids]
    input_ids = pad_sequence(requests, batch_first=True, padding_value=-1, padding_side="left")
    attention_mask = torch.nn.functional.pad((input_ids >= 0).long(), (len(prefix_ids), 0), value=1)
    logits = decoder(
        input_ids=input_ids.clamp(min=0),
        attention_mask=attention_mask,
        position_ids=(attention_mask.cumsum(1) - 1)[:, len(prefix_ids) :],
        cache=cache,
        use_cache=True,
        logits_to_keep=1,
    ).logits[:, -1]
    return logits, cache, attention_mask
