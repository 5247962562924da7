"""Pre-norm Transformer layers. The decoder layer has a key-value cache."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.errors import StylecapError
from stylecap.nn.attention import COMBINATIONS
from stylecap.nn.dropout import Dropout

# The number of positions by which a full key-value cache grows. Reordering a beam copies the
# unused positions too, so allocating `max_length` at once would be slower.
_CACHE_BLOCK_SIZE = 4
# Its tensor has no elements, only the shape [batch, hypotheses, past_length, 0].
_PAST_LENGTH_KEY = "past_length"


def build_sinusoidal_positions(length: int, width: int, device: torch.device) -> Tensor:
    """Return position encodings [length, width] (Vaswani et al. 2017, §3.5, with base 100)."""
    frequencies = 100 ** -(torch.arange(0, width, 2, device=device) / width)
    angles = torch.arange(length, device=device)[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], 1)


def compute_attention(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None, causal: bool = False
) -> Tensor:
    """Compute scaled dot-product attention.

    Args:
        queries: [batch, heads, query_length, head_size].
        keys: [batch, heads, key_length, head_size].
        values: [batch, heads, key_length, head_size].
        mask: The result of `build_padding_mask`.
        causal: Whether to mask later positions. Do not combine it with `mask`.

    Returns:
        [batch, heads, query_length, head_size].
    """
    mask = None if mask is None else mask[:, None]
    if not (queries.is_cpu and queries.dtype == torch.bfloat16):
        return F.scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
    # In bfloat16, plain products are several times faster than the CPU's fused kernel.
    logits = (queries @ keys.transpose(2, 3)).float() * queries.shape[3] ** -0.5
    if causal:
        mask = logits.new_full(logits.shape[2:], -torch.inf).triu(1)
    return (logits if mask is None else logits + mask).softmax(3).to(values.dtype) @ values


class TransformerLayer(nn.Module):
    """The parameters of an encoder layer, and with `decodes` those of cross-attention too."""

    def __init__(
        self, width: int, heads: int, feedforward: int, dropout: float, decodes: bool
    ) -> None:
        super().__init__()
        if width % heads or width % 2:
            raise StylecapError(f"A width of {width} must be even and a multiple of {heads} heads.")
        self.heads = heads
        sublayer_count = 3 if decodes else 2
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(sublayer_count))
        self.self_attn_qkv = nn.Linear(width, 3 * width, bias=False)
        self.self_attn_out = nn.Linear(width, width, bias=False)
        if decodes:
            self.cross_q = nn.Linear(width, width, bias=False)
            self.cross_kv = nn.Linear(width, 2 * width, bias=False)
            self.cross_out = nn.Linear(width, width, bias=False)
        self.up = nn.Linear(width, feedforward)
        self.down = nn.Linear(feedforward, width)
        self.dropout = Dropout(dropout)

    def _project_qkv(self, hidden: Tensor) -> Tensor:
        return self._split_heads(self.self_attn_qkv(self.norms[0](hidden)), 3)

    def _apply_feed_forward(self, hidden: Tensor) -> Tensor:
        activations = self.up(self.norms[-1](hidden)).relu_()
        return self.dropout.add_residual(hidden, self.down(activations))

    def _split_heads(self, hidden: Tensor, part_count: int) -> Tensor:
        """Split the last dimension, giving [part_count, batch, heads, length, head_size]."""
        return hidden.unflatten(2, (part_count, self.heads, -1)).permute(2, 0, 3, 1, 4)


class EncoderLayer(TransformerLayer):
    """Self-attention and a feed-forward block."""

    def __init__(self, width: int, heads: int, feedforward: int, dropout: float) -> None:
        super().__init__(width, heads, feedforward, dropout, decodes=False)

    def forward(self, hidden: Tensor, mask: Tensor) -> Tensor:
        """Transform `hidden` [batch, length, width]. `mask` is from `build_padding_mask`."""
        queries, keys, values = self._project_qkv(hidden)
        attended = _merge_heads(compute_attention(queries, keys, values, mask))
        return self._apply_feed_forward(
            self.dropout.add_residual(hidden, self.self_attn_out(attended))
        )


class CrossAttentionCache(NamedTuple):
    """The projected encoder outputs that a decoder layer attends to.

    Attributes:
        key_values: [batch, 2, heads, positions, head_size].
        attention_mask: The result of `build_padding_mask`, if the source is padded.
        image_key_values: The second modality of a `MultimodalLayer`, shaped as `key_values`.
    """

    key_values: Tensor
    attention_mask: Tensor | None = None
    image_key_values: Tensor | None = None


class DecoderLayer(TransformerLayer):
    """Causal self-attention, cross-attention and a feed-forward block."""

    def __init__(self, width: int, heads: int, feedforward: int, dropout: float) -> None:
        super().__init__(width, heads, feedforward, dropout, decodes=True)

    def project_encoder_output(self, encoded: Tensor) -> Tensor:
        """Map `encoded` [batch, positions, width] to `CrossAttentionCache.key_values`."""
        key_values = self._split_heads(self.cross_kv(encoded), 2).transpose(0, 1)
        return key_values if self.training else key_values.contiguous()

    def forward(self, hidden: Tensor, cross_cache: CrossAttentionCache) -> Tensor:
        """Transform all positions of `hidden` [batch, length, width], as in teacher forcing."""
        queries, keys, values = self._project_qkv(hidden)
        attended = _merge_heads(compute_attention(queries, keys, values, causal=True))
        return self._apply_remaining_sublayers(hidden, attended, cross_cache)

    def step(
        self,
        hidden: Tensor,
        cross_cache: CrossAttentionCache,
        cache: Tensor | None,
        past_length: int,
    ) -> tuple[Tensor, Tensor]:
        """Transform one position of each hypothesis.

        Args:
            hidden: [batch, hypotheses, width].
            cross_cache: The keys and values of the source.
            cache: None, or the keys and values [batch, hypotheses, 2, heads, capacity, head_size].
            past_length: The number of positions in `cache` that are filled.

        Returns:
            The output [batch, hypotheses, width], and the cache with this position. That is `cache`
            itself, unless it was full or gradients are enabled.
        """
        qkv = self._project_qkv(hidden.flatten(0, 1)[:, None]).transpose(0, 1)
        key_values = qkv[:, 1:].unflatten(0, hidden.shape[:2])
        cache = _append_to_cache(cache, key_values, past_length)
        keys, values = cache.flatten(0, 1)[..., : past_length + 1, :].unbind(1)
        attended = compute_attention(qkv[:, 0], keys, values).reshape(hidden.shape)
        # In cross-attention, an item's hypotheses are queries into the same keys and values.
        return self._apply_remaining_sublayers(hidden, attended, cross_cache), cache

    def _apply_remaining_sublayers(
        self, hidden: Tensor, attended: Tensor, cross_cache: CrossAttentionCache
    ) -> Tensor:
        hidden = self.dropout.add_residual(hidden, self.self_attn_out(attended))
        source_context = self._compute_source_context(self.norms[1](hidden), cross_cache)
        return self._apply_feed_forward(
            self.dropout.add_residual(hidden, self.cross_out(source_context))
        )

    def _compute_source_context(self, hidden: Tensor, cross_cache: CrossAttentionCache) -> Tensor:
        return self._compute_cross_attention(
            self.cross_q(hidden), cross_cache.key_values, cross_cache.attention_mask
        )

    def _compute_cross_attention(
        self, queries: Tensor, key_values: Tensor, mask: Tensor | None = None
    ) -> Tensor:
        keys, values = key_values.unbind(1)
        return _merge_heads(
            compute_attention(self._split_heads(queries, 1).squeeze(0), keys, values, mask)
        )


class MultimodalLayer(DecoderLayer):
    """A decoder layer that attends to a text and an image. `combination` is in `COMBINATIONS`."""

    def __init__(
        self, width: int, heads: int, feedforward: int, dropout: float, combination: str
    ) -> None:
        super().__init__(width, heads, feedforward, dropout)
        self.image_q = nn.Linear(width, width, bias=False)
        self.image_kv = nn.Linear(width, 2 * width, bias=False)
        self.combine = COMBINATIONS[combination](width, width, width)
        self.cross_out = nn.Linear(self.combine.width, width, bias=False)

    def project_image_features(self, encoded: Tensor) -> Tensor:
        """Map `encoded` [batch, positions, width] to `CrossAttentionCache.image_key_values`."""
        return self._split_heads(self.image_kv(encoded), 2).transpose(0, 1)

    def _compute_source_context(self, hidden: Tensor, cross_cache: CrossAttentionCache) -> Tensor:
        assert cross_cache.image_key_values is not None
        image_context = self._compute_cross_attention(
            self.image_q(hidden), cross_cache.image_key_values
        )
        return self.combine(
            hidden, super()._compute_source_context(hidden, cross_cache), image_context
        )


def get_past_length(memory: dict[str, Tensor]) -> int:
    """Return the number of positions in a `memory` from `step_decoder_layers`."""
    return memory[_PAST_LENGTH_KEY].shape[2] if memory else 0


def step_decoder_layers(
    layers: Sequence[DecoderLayer],
    hidden: Tensor,
    cross_caches: Sequence[CrossAttentionCache],
    memory: dict[str, Tensor],
) -> tuple[Tensor, dict[str, Tensor]]:
    """Run `DecoderLayer.step` of each layer.

    Args:
        layers: The decoder's layers.
        hidden: The input of one position [batch, hypotheses, width].
        cross_caches: The keys and values of the source, for each layer.
        memory: The previous step's result, or an empty dict. Its caches are extended in place.

    Returns:
        The last layer's output, and the next `State.memory`.
    """
    past_length = get_past_length(memory)
    next_memory = {_PAST_LENGTH_KEY: hidden.new_empty(*hidden.shape[:2], past_length + 1, 0)}
    for index, (layer, cross_cache) in enumerate(zip(layers, cross_caches, strict=True)):
        key = str(index)
        hidden, next_memory[key] = layer.step(hidden, cross_cache, memory.get(key), past_length)
    return hidden, next_memory


def _append_to_cache(cache: Tensor | None, key_values: Tensor, past_length: int) -> Tensor:
    """Write `key_values` [..., 1, head_size] to `cache` [..., capacity, head_size], or a copy."""
    # The backward pass of earlier steps needs their caches unmodified.
    if cache is None or cache.shape[-2] == past_length or torch.is_grad_enabled():
        *leading_shape, _, head_size = key_values.shape
        grown = key_values.new_empty(*leading_shape, past_length + _CACHE_BLOCK_SIZE, head_size)
        if cache is not None:
            grown[..., :past_length, :] = cache[..., :past_length, :]
        cache = grown
    cache[..., past_length : past_length + 1, :] = key_values
    return cache


def _merge_heads(heads: Tensor) -> Tensor:
    return heads.transpose(1, 2).flatten(2)
