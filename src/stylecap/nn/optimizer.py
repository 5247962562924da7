"""The `optimizer` settings, the learning-rate schedule, and Muon."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from stylecap.constraints import Choice, NonNegativeFloat, Probability, Range, check_fields
from stylecap.errors import StylecapError
from stylecap.hardware import has_fast_bfloat16
from stylecap.nn.image_encoder import ImageEncoder

DEFAULT_BETAS = (0.9, 0.98)

OptimizerFactory = Callable[[list[dict[str, Any]]], torch.optim.Optimizer]


@dataclass(frozen=True)
class OptimizerConfig:
    """The optimizer and its learning-rate schedule. The defaults are those of `train.yaml`.

    Attributes:
        name: "adamw", or "muon" for Muon on the hidden matrices and AdamW on all other parameters.
        lr: The peak learning rate.
        weight_decay: Applies to parameters with more than one dimension.
        warmup: The fraction of steps in which the learning rate rises linearly.
        decay: With the schedule "wsd", the final fraction of steps in which it falls linearly to 0.
        clip: The gradient clipping threshold. 0 disables clipping.
        clip_by: Whether `clip` bounds the gradient's norm or each value.
        backbone_lr_scale: The factor on the learning rate of a fine-tuned backbone.
        schedule: The shape after the warmup. "wsd" is warmup-stable-decay.
        betas: AdamW's decay rates of the first and second moments.
    """

    name: Annotated[str, Choice("adamw", "muon")] = "muon"
    lr: NonNegativeFloat = 0.003
    weight_decay: NonNegativeFloat = 0.1
    warmup: Probability = 0.05
    decay: Probability = 0.7
    clip: NonNegativeFloat = 1.0
    clip_by: Annotated[str, Choice("norm", "value")] = "norm"
    backbone_lr_scale: NonNegativeFloat = 0.02
    schedule: Annotated[str, Choice("wsd", "cosine", "linear", "inverse_sqrt", "constant")] = "wsd"
    betas: Sequence[Annotated[float, Range(0, 0.999999)]] = DEFAULT_BETAS

    def __post_init__(self) -> None:
        check_fields(self, "optimizer")
        if len(self.betas) != 2:
            raise StylecapError(f"optimizer.betas is {self.betas}. Give two numbers: [0.9,0.999].")

    def compute_lr_factor(self, step: int, steps: int) -> float:
        """Return the factor on `lr` at the zero-based `step` of a run with `steps` steps."""
        warmup_steps = self.warmup * steps
        fraction = min(1, max(0, step - warmup_steps) / max(1, steps - warmup_steps))
        decay_factor = {
            "wsd": max(0, steps - step) / max(1, self.decay * steps),
            "cosine": (1 + math.cos(math.pi * fraction)) / 2,
            "linear": 1 - fraction,
            "inverse_sqrt": math.sqrt(max(1, warmup_steps) / (step + 1)),
            "constant": 1,
        }[self.schedule]
        return min(1, (step + 1) / max(1, warmup_steps), decay_factor)

    def build_scheduler(self, optimizer: torch.optim.Optimizer, steps: int) -> LambdaLR:
        """Build the scheduler of a run with `steps` steps. It advances once for each of them."""
        return LambdaLR(optimizer, lambda step: self.compute_lr_factor(step, steps))

    def build_optimizer(
        self, model: nn.Module, factory: OptimizerFactory | None = None
    ) -> torch.optim.Optimizer:
        """Build the optimizer. A module lists further Muon parameters in `stacks_of_matrices`.

        Args:
            model: The owner of the parameters.
            factory: Replaces `name`. It receives parameter groups with `lr` and `weight_decay`.
        """
        encoders = [module for module in model.modules() if isinstance(module, ImageEncoder)]
        backbone_parameters = {
            parameter
            for module in encoders
            if module.backbone is not None
            for parameter in module.backbone.parameters()
        }
        layers = [
            module for module in model.modules() if isinstance(module, nn.Linear | nn.RNNBase)
        ]
        hidden_matrices = {
            parameter for layer in layers for parameter in layer.parameters() if parameter.ndim == 2
        } - backbone_parameters
        hidden_matrices |= {
            getattr(module, name)
            for module in model.modules()
            for name in getattr(module, "stacks_of_matrices", ())
        }
        groups = defaultdict(list)
        for parameter in model.parameters():
            uses_muon = self.name == "muon" and not factory and parameter in hidden_matrices
            groups[parameter in backbone_parameters, uses_muon, parameter.ndim > 1].append(
                parameter
            )
        parameter_groups = [
            {
                "params": parameters,
                "lr": self.lr * (self.backbone_lr_scale if is_backbone else 1),
                "backbone": is_backbone,
                "muon": uses_muon,
                "weight_decay": self.weight_decay if has_decay else 0.0,
            }
            for (is_backbone, uses_muon, has_decay), parameters in groups.items()
        ]
        if factory:
            return factory(parameter_groups)
        return MuonAdamW(parameter_groups, self.lr, self.betas)


def seek_scheduler(scheduler: object, step: int) -> None:
    """Move a `LambdaLR` to the zero-based `step`. Any other scheduler is left as it is."""
    if isinstance(scheduler, LambdaLR):
        scheduler.last_epoch = step
        for index, group in enumerate(scheduler.optimizer.param_groups):
            group["lr"] = scheduler.base_lrs[index] * scheduler.lr_lambdas[index](step)


class MuonAdamW(torch.optim.AdamW):
    """Muon for the parameter groups that set `muon`, and AdamW for the others.

    Muon's updates are scaled to the RMS of AdamW's, so that both use one learning rate.
    `torch.optim.Muon` always computes in bfloat16, which most CPUs only emulate.
    """

    def __init__(
        self, groups: list[dict[str, Any]], lr: float, betas: Sequence[float] = DEFAULT_BETAS
    ) -> None:
        super().__init__(groups, lr=lr, betas=(float(betas[0]), float(betas[1])), fused=True)
        # Lightning must unscale float16 gradients itself: they are clipped, and Muon reads them.
        self._step_supports_amp_scaling = False

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                if group["muon"]:
                    self._apply_muon_update(group)
        super().step()
        return loss

    def _apply_muon_update(self, group: dict[str, Any], momentum: float = 0.95) -> None:
        parameters_by_shape = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is not None:
                parameters_by_shape[parameter.shape].append(parameter)
                if not (state := self.state[parameter]):
                    # AdamW's loader expects a step in every state.
                    state.update(step=parameter.new_zeros(()), momentum=torch.zeros_like(parameter))
        for shape, parameters in parameters_by_shape.items():
            # On a GPU, each `_foreach` operation is one kernel for all of the parameters.
            gradients = [parameter.grad for parameter in parameters]
            buffers = [self.state[parameter]["momentum"] for parameter in parameters]
            torch._foreach_lerp_(buffers, gradients, 1 - momentum)
            torch._foreach_lerp_(gradients, buffers, momentum)
            directions = torch.stack(gradients)
            updates = orthogonalize_matrices(directions.flatten(0, -3)).reshape(directions.shape)
            # That kernel needs the dtype and the strides of the parameters.
            updates = directions.copy_(updates) if updates.is_cuda else updates
            step_size = 0.2 * max(shape[-2:]) ** 0.5 * group["lr"]
            torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(parameters, updates.unbind(), alpha=-step_size)
            for parameter in parameters:
                parameter.grad = None  # AdamW skips it.


def orthogonalize_matrices(matrices: Tensor) -> Tensor:
    """Move the singular values of `matrices` [count, rows, columns] close to 1.

    Runs five Newton-Schulz iterations, with the coefficients of Jordan et al. (2024).
    """
    is_tall = matrices.shape[1] > matrices.shape[2]
    iterate = matrices.mT if is_tall else matrices
    iterate = iterate / iterate.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    if has_fast_bfloat16(iterate.device):
        iterate = iterate.bfloat16()
    if iterate.dtype == torch.float32 and iterate.shape[2] >= 2 * iterate.shape[1]:
        # The same iterations on the smaller Gram matrix, which needs float32 precision.
        gram = iterate @ iterate.mT
        factor_product = factor = _compute_newton_schulz_factor(gram)
        for _ in range(4):
            gram = factor @ gram @ factor
            factor = _compute_newton_schulz_factor(gram)
            factor_product = factor @ factor_product
        iterate = factor_product @ iterate
    else:
        for _ in range(5):
            iterate = _compute_newton_schulz_factor(iterate @ iterate.mT) @ iterate
    return iterate.mT if is_tall else iterate


def _compute_newton_schulz_factor(gram: Tensor) -> Tensor:
    factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
    factor.diagonal(dim1=1, dim2=2).add_(3.4445)
    return factor
