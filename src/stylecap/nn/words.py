"""Token embeddings, the output layer, and its fused cross-entropy loss."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.errors import check_number
from stylecap.text.tokenizers.vocabulary import PAD, START

# The logits in one chunk of the fused loss. On a CPU, they fit in the cache.
_CPU_CHUNK_LOGITS, _GPU_CHUNK_LOGITS = 2**20, 2**27
# The logit of a banned token. It is finite, so that two decoders' scores can be subtracted.
MASKED_LOGIT = -1e4


def shifted(target: Tensor) -> Tensor:
    """Return the decoder input IDs for `target` [batch, length]: shifted right, after `START`."""
    return F.pad(target[:, :-1], (1, 0), value=START)


def apply_word_dropout(tokens: Tensor, rate: float) -> Tensor:
    """Replace each of `tokens` other than `START` by `PAD`, with probability `rate`."""
    is_dropped = torch.rand(tokens.shape, device=tokens.device) < rate
    return tokens.masked_fill(is_dropped & (tokens != START), PAD)


class Words(nn.Module):
    """A vocabulary's input embeddings and output layer.

    Args:
        count: The vocabulary size.
        width: The embedding size.
        features: The input size of the output layer. None ties its weights to the embeddings.
        smoothing: The label smoothing of `loss` in training.
    """

    def __init__(self, count: int, width: int, features: int | None, smoothing: float) -> None:
        super().__init__()
        check_number("label_smoothing", smoothing, 0, 0.99)
        self.smoothing = smoothing
        self.table = nn.Parameter(torch.randn(count, width) * width**-0.5)
        self.output = (
            nn.Parameter(torch.randn(count, features) * 0.1 * features**-0.5) if features else None
        )
        self.bias = nn.Parameter(torch.zeros(count))

    @property
    def _output_weight(self) -> Tensor:
        return self.table if self.output is None else self.output

    def embed(self, tokens: Tensor) -> Tensor:
        """Map token IDs [...] to embeddings [..., width]."""
        return F.embedding(tokens, self.table) * self.table.shape[1] ** 0.5

    @torch.no_grad()
    def copy_embeddings(self, token_ids: list[int], source_ids: list[int]) -> None:
        """Initialize all parameters of `token_ids` from those of `source_ids`, pairwise."""
        for parameter in self.parameters():
            parameter[token_ids] = parameter[source_ids]

    @property
    def features(self) -> int:
        """The input size of the output layer."""
        return self._output_weight.shape[1]

    def log_probs(self, hidden: Tensor) -> Tensor:
        """Map hidden states [..., features] to log-probabilities [..., count]."""
        # On a CPU, adding the bias afterwards is a third faster than passing it to F.linear.
        logits = F.linear(hidden, self._output_weight).float().add_(self.bias)
        return torch.log_softmax(logits, -1, out=None if logits.requires_grad else logits)

    def loss(self, hidden: Tensor, target: Tensor) -> Tensor:
        """Return the cross-entropy, summed over the tokens of `target` other than `PAD`.

        Args:
            hidden: [batch, length, features].
            target: Token IDs [batch, length].
        """
        if not hidden.is_cpu:
            # Selecting rows would wait for the device, which costs more than scoring the padding.
            return self.compute_masked_loss(hidden, target)
        is_token = target != PAD
        return self._sum_row_losses(hidden[is_token], target[is_token], has_padding=False)

    def compute_masked_loss(self, hidden: Tensor, target: Tensor) -> Tensor:
        """Compute `loss` with no shape that depends on the values in `target`."""
        return self._sum_row_losses(hidden.flatten(0, -2), target.flatten(), has_padding=True)

    def _sum_row_losses(self, hidden: Tensor, target: Tensor, has_padding: bool) -> Tensor:
        if not self.training:
            return F.nll_loss(self.log_probs(hidden), target, ignore_index=PAD, reduction="sum")
        weight = self._output_weight
        return _FusedLoss.apply(hidden, weight, self.bias, target, self.smoothing, has_padding)


class _FusedLoss(torch.autograd.Function):
    """Computes the loss and its gradients chunk by chunk, without materializing all logits."""

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        target: Tensor,
        smoothing: float,
        has_padding: bool,
    ) -> Tensor:
        device_type = hidden.device.type
        compute_dtype = (
            torch.get_autocast_dtype(device_type)
            if torch.is_autocast_enabled(device_type)
            else hidden.dtype
        )
        with torch.autocast(device_type, enabled=False):
            cast_hidden, cast_weight, cast_bias = (
                hidden.to(compute_dtype),
                weight.to(compute_dtype),
                bias.to(compute_dtype),
            )
            loss = weight.new_zeros(())
            hidden_grad = torch.empty_like(hidden)
            weight_grad, bias_grad = torch.zeros_like(weight), torch.zeros_like(bias)
            max_logits = _CPU_CHUNK_LOGITS if hidden.is_cpu else _GPU_CHUNK_LOGITS
            chunk_size = max(256, max_logits // len(weight))
            for start in range(0, len(target), chunk_size):
                chunk = slice(start, start + chunk_size)
                chunk_hidden, target_ids = cast_hidden[chunk], target[chunk, None]
                logits = F.linear(chunk_hidden, cast_weight, cast_bias).to(weight.dtype)
                # The gradient is the probabilities minus the smoothed one-hot targets.
                logits_grad = logits.softmax(1)
                is_token = target_ids != PAD
                target_log_probs = logits_grad.gather(1, target_ids).clamp(min=1e-37).log()
                loss -= (target_log_probs * is_token).sum()
                if smoothing:
                    target_logit_sum = (logits.gather(1, target_ids) * is_token).sum()
                    mean_logit_sum = (logits.mean(1, keepdim=True) * is_token).sum()
                    loss += smoothing * (target_logit_sum - mean_logit_sum)
                    logits_grad.sub_(smoothing / len(weight))
                logits_grad.scatter_add_(
                    1, target_ids, logits_grad.new_full(target_ids.shape, smoothing - 1)
                )
                if has_padding:
                    logits_grad.mul_(is_token)
                bias_grad.add_(logits_grad.sum(0))
                logits_grad = logits_grad.to(compute_dtype)
                hidden_grad[chunk] = logits_grad @ cast_weight
                weight_grad.add_(logits_grad.T @ chunk_hidden)
        ctx.save_for_backward(hidden_grad, weight_grad, bias_grad)
        return loss

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * grad_outputs[0] for gradient in ctx.saved_tensors), None, None, None
