"""Replaying a model's forward and backward pass as one CUDA graph.

The models are small, so launching their kernels one by one takes longer than running them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.data.batch import Batch
from stylecap.models.base import Model
from stylecap.text.tokenizers.vocabulary import PAD

_MIN_BUCKET_WIDTH = 8


def can_capture_loss(model: Model) -> bool:
    """Return whether the class of `model`, and of each submodel, sets `supports_cuda_graphs`."""
    models = [module for module in model.modules() if isinstance(module, Model)]
    return (
        all(vars(type(module)).get("supports_cuda_graphs") for module in models)
        and model.criterion is None
        # The warm-up pass would update a backbone's batch normalization statistics.
        and all(encoder.backbone is None for encoder in model.image_encoders)
    )


def pad_to_bucket(token_ids: Tensor) -> Tensor:
    """Pad `token_ids` [batch, length] to a length of 8, 16, 24, 32, 48, 64, 96, 128 and so on."""
    length = token_ids.shape[1]
    bucket_width = max(_MIN_BUCKET_WIDTH, 2 ** (length - 1).bit_length() // 4)
    return F.pad(token_ids, (0, -length % bucket_width), value=PAD)


class _Capture(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: dict[str, Tensor]
    loss: Tensor


class GraphedLoss(nn.Module):
    """Computes `model.loss` with one CUDA graph for each bucket of sequence lengths.

    The graphs share their memory, so each result's backward pass must precede the next call.
    """

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        self._eager_loss: Callable[[Batch], Tensor] = model.loss
        self._captures: dict[tuple[object, ...], _Capture] = {}
        self._trainable: dict[str, Tensor] = {}
        self._gradients: list[Tensor] = []

    def forward(self, batch: Batch) -> Tensor:
        """Run the eager loss. `functional_call` needs it to be a module's `forward`."""
        return self._eager_loss(batch)

    def compute_loss(self, batch: Batch) -> Tensor:
        """Replay the graph for the shapes of `batch`, capturing it on their first occurrence."""
        inputs = {"style": batch.style}
        if batch.photos is not None:
            inputs["photos"] = batch.photos
        for name, token_ids in ("source", batch.source), ("target", batch.target):
            if token_ids is not None:
                inputs[name] = pad_to_bucket(token_ids)
        key = tuple((name, tensor.shape) for name, tensor in inputs.items())
        if key not in self._captures:
            with torch.cuda.device(batch.style.device):
                self._captures[key] = self._capture_graph(inputs)
        capture = self._captures[key]
        for name, tensor in inputs.items():
            capture.inputs[name].copy_(tensor)
        capture.graph.replay()
        return _PrecomputedLoss.apply(capture.loss, self._gradients, *self._trainable.values())

    def _capture_graph(self, inputs: dict[str, Tensor]) -> _Capture:
        if not self._captures:
            # Lightning has moved the parameters to the device by now.
            self._trainable = {
                name: parameter
                for name, parameter in self.named_parameters()
                if parameter.requires_grad
            }
            self._gradients = [torch.empty_like(tensor) for tensor in self._trainable.values()]
            self._stream, self._pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        static_inputs: dict[str, Any] = {name: tensor.clone() for name, tensor in inputs.items()}
        batch, graph = Batch(**static_inputs), torch.cuda.CUDAGraph()
        # The warm-up initializes libraries. It must not shift this step's random numbers, because
        # a resumed run captures at other steps.
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.random.fork_rng([batch.style.device]), torch.cuda.stream(self._stream):
            self._run_forward_backward(batch)
        # A data loader's thread may pin memory during the capture.
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            loss = self._run_forward_backward(batch)
        return _Capture(graph, static_inputs, loss)

    def _run_forward_backward(self, batch: Batch) -> Tensor:
        # Aliases of the parameters, whose own autograd nodes belong to the default stream.
        leaves = {name: value.detach().requires_grad_() for name, value in self._trainable.items()}
        is_mixed = torch.is_autocast_enabled("cuda")
        # A cached cast of a weight would outlive the optimizer step.
        with torch.autocast("cuda", enabled=is_mixed, cache_enabled=False):
            loss = torch.func.functional_call(self, leaves, (batch,))
        with torch.autocast("cuda", enabled=False):
            gradients = torch.autograd.grad(loss, list(leaves.values()))
        torch._foreach_copy_(self._gradients, gradients)
        return loss.detach()


class _PrecomputedLoss(torch.autograd.Function):
    """Attaches a loss, whose `gradients` are already known, to the parameters."""

    @staticmethod
    def forward(ctx: Any, loss: Tensor, gradients: list[Tensor], *parameters: Tensor) -> Tensor:
        ctx.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *torch._foreach_mul(ctx.gradients, grad_outputs[0])
