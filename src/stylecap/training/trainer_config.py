"""The `trainer` section: devices, precision, and the arguments of Lightning's `Trainer`."""

import os
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, Self

import torch

from stylecap.config.instantiation import Config, instantiate_section
from stylecap.constraints import (
    Choice,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    check_fields,
    check_value,
)
from stylecap.errors import StylecapError, check_choice
from stylecap.hardware import get_default_device, has_fast_bfloat16
from stylecap.training.trainer_arguments import check_strategy, check_trainer_arguments

_PRECISIONS = ("auto", "32", "32-true", "bf16-mixed", "16-mixed")
_ALL_DEVICES = ("auto", -1)


@dataclass(frozen=True)
class TrainerConfig:
    """The `trainer` section.

    Attributes:
        devices: A device count, `auto` for all, or a list of GPU indices.
        precision: A Lightning precision, or `auto` for mixed precision where it is faster.
        max_steps: An upper bound on the steps of every stage.
        workers: The number of data loader processes of each rank.
        checkpoint_seconds: The interval between checkpoints.
        accumulate_grad_batches: The number of batches in one optimizer step.
        strategy: `auto`, a DDP strategy's name, or a `DDPStrategy` by `_target_`.
        compile: Whether to `torch.compile` the loss, or that function's keyword arguments.
        cuda_graphs: Whether to replay the loss as a CUDA graph, where that is possible.
        prefetch: The value of `TaskDataModule.prefetch`.
        deterministic: On CUDA, whether to allow only deterministic kernels. `warn` also allows
            an operation that has none.
        log_every_n_steps: The steps between curve points. By default a stage has 50 points.
        passed_arguments: The section's other keys, which are arguments of Lightning's `Trainer`.
    """

    accelerator: Annotated[str, Choice("auto", "cpu", "gpu", "cuda", "mps")] = "auto"
    devices: int | str | list[int] = 1
    num_nodes: PositiveInt = 1
    precision: str | int = "auto"
    max_steps: NonNegativeInt | None = None
    workers: NonNegativeInt = 0
    checkpoint_seconds: NonNegativeFloat = 60
    accumulate_grad_batches: PositiveInt = 1
    strategy: str | dict[str, Any] = "auto"
    compile: bool | dict[str, Any] = False
    cuda_graphs: bool = False
    prefetch: bool = False
    deterministic: bool | str = True
    log_every_n_steps: PositiveInt | None = None
    passed_arguments: Config = field(default_factory=dict)

    @classmethod
    def from_dict(cls, settings: Config) -> Self:
        """Validate the resolved `trainer` section."""
        stylecap_keys = [entry.name for entry in fields(cls) if entry.name != "passed_arguments"]
        arguments = {name: value for name, value in settings.items() if name not in stylecap_keys}
        check_trainer_arguments(arguments, stylecap_keys)
        stylecap_settings = {
            name: value for name, value in settings.items() if name in stylecap_keys
        }
        config = instantiate_section(cls, "trainer", stylecap_settings)
        check_strategy(config.strategy, config.world_size)
        return replace(config, passed_arguments=arguments)

    def __post_init__(self) -> None:
        check_fields(self, "trainer")
        if not isinstance(self.compile, dict):
            check_value("trainer.compile", self.compile, bool)
        if self.deterministic != "warn" and not isinstance(self.deterministic, bool):
            raise StylecapError(
                f"trainer.deterministic is {self.deterministic!r}. Give true, false or warn."
            )
        check_choice("trainer.precision", str(self.precision), _PRECISIONS)
        if isinstance(self.devices, list) and self.devices:
            check_value("trainer.devices", self.devices, list[NonNegativeInt])
        elif self.devices not in _ALL_DEVICES:
            check_value("trainer.devices", self.devices, PositiveInt)
        device_counts = {
            "cuda": torch.cuda.device_count(),
            "mps": int(torch.backends.mps.is_available()),
        }
        available = device_counts.get(self.device_type)
        if available is not None and max(self.device_indices, default=0) >= available:
            raise StylecapError(
                f"trainer asks for {self.device_type} devices {self.devices}, but this machine has "
                f"{available}. Lower trainer.devices, or use trainer=cpu."
            )
        if int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > 1:
            raise StylecapError(
                "stylecap starts its own ranks. Drop torchrun, and use trainer=ddp."
            )

    @property
    def device_type(self) -> str:
        aliases = {"auto": get_default_device().type, "gpu": "cuda"}
        return aliases.get(self.accelerator, self.accelerator)

    @property
    def device_indices(self) -> list[int]:
        if isinstance(self.devices, list):
            return self.devices
        device_count = {"cuda": torch.cuda.device_count(), "mps": 1, "cpu": 2}[self.device_type]
        return list(range(device_count if self.devices in _ALL_DEVICES else int(self.devices)))

    @property
    def device(self) -> torch.device:
        """The device for single-device work."""
        return torch.device(
            f"cuda:{self.device_indices[0]}" if self.device_type == "cuda" else self.device_type
        )

    @property
    def world_size(self) -> int:
        return len(self.device_indices) * self.num_nodes

    @property
    def training_precision(self) -> str:
        if self.precision != "auto":
            return "32-true" if str(self.precision) == "32" else str(self.precision)
        if has_fast_bfloat16(self.device):
            return "bf16-mixed"
        return "16-mixed" if self.device_type == "cuda" else "32-true"

    @property
    def node_rank(self) -> int:
        if self.num_nodes == 1:
            return 0
        return int(os.environ.get("NODE_RANK") or 0)

    def get_training_options(self) -> Config:
        """Return the settings that only training reads, if they differ from their defaults."""
        names = (
            "accumulate_grad_batches",
            "strategy",
            "compile",
            "cuda_graphs",
            "deterministic",
            "log_every_n_steps",
        )
        changed = {
            name: getattr(self, name)
            for name in names
            if getattr(self, name) != getattr(TrainerConfig, name)
        }
        return changed | self.passed_arguments

    def get_lightning_arguments(self) -> dict[str, object]:
        """Return the device arguments of a Lightning `Trainer` or `Fabric`."""
        from lightning_fabric.plugins.environments import LightningEnvironment

        return {
            "accelerator": self.device_type,
            "devices": self.device_indices
            if self.device_type == "cuda"
            else len(self.device_indices),
            "num_nodes": self.num_nodes,
            # Lightning must spawn the ranks under Slurm too, because each node runs one task.
            "plugins": [LightningEnvironment()],
        }
