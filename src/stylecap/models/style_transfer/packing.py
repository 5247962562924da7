"""Encodes packs: sequences in which several pairs share one style prefix."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from stylecap.data.batch import Batch

# Separates the prefix and requests of a pack's source, and the rewrites of its reference.
PACK_SEPARATOR = "\x1e"
IGNORE_INDEX = -100


def collate_packs(
    tokenizer: Any, batch: Batch, dtype: torch.dtype, device: torch.device
) -> tuple[dict[str, Tensor], Tensor]:
    """Encode a batch of packs, such that each pair is conditioned as if it were alone.

    Args:
        tokenizer: The decoder's tokenizer.
        batch: Supplies `source_texts` and `target_texts`.
        dtype: The dtype of the attention logits.
        device: Where the tensors go.

    Returns:
        The decoder's keyword arguments, which request logits only at the positions where some
        pack has a label, and the next-token labels at those positions [packs, positions].
    """
    packs = [
        _encode_pack(tokenizer, source, reference)
        for source, reference in zip(batch.source_texts, batch.target_texts, strict=True)
    ]
    # Padding belongs to no pair, and has no label.
    input_ids, position_ids, segment_ids, labels = (
        pad_sequence([pack[column] for pack in packs], True, padding_value)
        for column, padding_value in enumerate((0, 0, -1, IGNORE_INDEX))
    )
    positions = (labels != IGNORE_INDEX).any(0).nonzero()[:, 0]
    segment_ids = segment_ids.to(device)
    queries, keys = segment_ids[:, None, :, None], segment_ids[:, None, None, :]
    is_visible = ((keys == 0) | (keys == queries)).tril()
    attention_mask = torch.zeros_like(is_visible, dtype=dtype)
    attention_mask.masked_fill_(~is_visible, torch.finfo(dtype).min)
    inputs = {
        "input_ids": input_ids.to(device),
        "position_ids": position_ids.to(device),
        "attention_mask": attention_mask,
        "logits_to_keep": positions.to(device),
    }
    return inputs, labels[:, positions].to(device)


def _encode_pack(tokenizer: Any, source: str, reference: str) -> list[Tensor]:
    """Return `input_ids`, `position_ids`, `segment_ids` (0 for the prefix) and labels."""
    prefix, *requests = source.split(PACK_SEPARATOR)
    input_ids = tokenizer.encode(prefix)
    prefix_length = len(input_ids)
    position_ids = list(range(prefix_length))
    segment_ids = [0] * prefix_length
    labels = [IGNORE_INDEX] * prefix_length
    rewrites = reference.split(PACK_SEPARATOR)
    for segment_id, texts in enumerate(zip(requests, rewrites, strict=True), 1):
        request_ids, rewrite_ids = tokenizer(list(texts), add_special_tokens=False).input_ids
        length = len(request_ids) + len(rewrite_ids)
        input_ids += request_ids + rewrite_ids
        position_ids += range(prefix_length, prefix_length + length)
        segment_ids += [segment_id] * length
        labels += [IGNORE_INDEX] * (len(request_ids) - 1) + rewrite_ids + [tokenizer.eos_token_id]
    return [torch.tensor(row) for row in (input_ids, position_ids, segment_ids, labels)]
