"""Training one model with Lightning, with exact resume after an interruption at any step."""

import logging
import math
import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import EarlyStopping, ModelCheckpoint, ProgressBar
from pytorch_lightning.utilities.exceptions import SIGTERMException
from torch import Tensor

from stylecap.data.batch import Batch
from stylecap.data.datamodule import TaskDataModule
from stylecap.errors import StylecapError
from stylecap.models.base import Model
from stylecap.scorers.monitor import LOSS, Monitor
from stylecap.training.callbacks.curves import TrainingCurve
from stylecap.training.callbacks.intervals import ValidationSchedule
from stylecap.training.callbacks.monitoring import BestWeights
from stylecap.training.callbacks.progress import StepProgressBar, TimeBudget
from stylecap.training.callbacks.resume import ResumeCheckpoint
from stylecap.training.callbacks.seeding import StepSeeding
from stylecap.training.checkpoints import SafeCheckpointIO
from stylecap.training.cuda_graphs import GraphedLoss, can_capture_loss
from stylecap.training.distributed import ReportFn
from stylecap.training.trainer_arguments import instantiate_trainer_arguments
from stylecap.training.trainer_config import TrainerConfig
from stylecap.training.unused_parameters import may_have_unused_parameters

# The subdirectory, beside the checkpoint, for the files of callbacks and of the profiler.
LIGHTNING_DIR = "lightning"

# Their INFO messages repeat the device, the process group and advertisements for every stage.
_BANNER_LOGGERS = (
    "pytorch_lightning.utilities.rank_zero",
    "pytorch_lightning.accelerators.cuda",
    "lightning_fabric.utilities.rank_zero",
    "lightning_fabric.utilities.distributed",
)
_IGNORED_WARNINGS = (
    # The data module starts at the checkpoint's step.
    "You're resuming from a checkpoint that ended before the epoch ended",
    # `resume_from` discards the state of the finished run's callbacks.
    "Be aware that when using `ckpt_path`, callbacks used to create the checkpoint",
    "Checkpoint directory .* exists and is not empty",
    # The first tensor of a `Batch` has the right size.
    "Trying to infer the `batch_size` from an ambiguous collection",
    # Validation scores are gathered from all ranks before they are logged.
    r"It is recommended to use `self.log\('val_.*sync_dist=True",
    # `Model.loss` also runs outside a Trainer.
    r"You are trying to `self.log\(\)` but the `self.trainer` reference is not registered",
    # Frozen pretrained modules stay in evaluation mode.
    r"Found \d+ module\(s\) in eval mode at the start of training",
    # `trainer=cpu` and `trainer.devices` are the user's choice, and stylecap starts the ranks.
    "(GPU|MPS) available but not used",
    "The `srun` command is available on your system but is not used",
    # Lightning's own use of torch's pytrees.
    r"`isinstance\(treespec, LeafSpec\)` is deprecated",
)


def suppress_lightning_logs() -> None:
    """Silence Lightning's start-up banners, and the named warnings that do not apply here."""
    for name in _BANNER_LOGGERS:
        logging.getLogger(name).setLevel(logging.WARNING)
    for message in _IGNORED_WARNINGS:
        warnings.filterwarnings("ignore", message)


def average_state_dicts(checkpoints: list[dict[str, Tensor]]) -> dict[str, Tensor]:
    """Average floating-point tensors. Others, such as BatchNorm's counters, are the first's."""
    return {
        name: torch.stack([state_dict[name] for state_dict in checkpoints]).mean(0)
        if tensor.is_floating_point()
        else tensor
        for name, tensor in checkpoints[0].items()
    }


@dataclass(eq=False)
class TrainingJob:
    """A job for `run_on_ranks` that trains `model`, resuming from `checkpoint_path` if it exists.

    The batch, the learning rate and the random state are functions of the seed and the step.

    Attributes:
        name: The label of the progress bar and of error messages.
        checkpoint_path: Receives a Lightning checkpoint, which also has the best weights (`kept`)
            and the training curve (`curve`).
        steps: The total number of optimizer steps.
        validation_count: The number of evenly spaced validations.
        monitor: The metric that ranks the validated weights.
        save_top_k: The number of best weights to keep.
        seconds: A time budget. If it runs out before `steps`, the learning-rate schedule follows
            the elapsed time.
        callbacks: The user's callbacks.
        initial_checkpoint_path: A finished checkpoint to continue from.
        checkpoint_metadata: Further entries of the checkpoint.
    """

    name: str
    model: Model
    data: TaskDataModule
    trainer_config: TrainerConfig
    checkpoint_path: Path
    steps: int
    validation_count: int = 0
    monitor: Monitor = field(default_factory=lambda: Monitor(LOSS, "min"))
    save_top_k: int = 1
    seed: int = 0
    seconds: float = math.inf
    callbacks: list[pl.Callback] = field(default_factory=list)
    initial_checkpoint_path: Path | None = None
    checkpoint_metadata: dict[str, Any] = field(default_factory=dict)

    def __call__(self, report: ReportFn) -> None:
        suppress_lightning_logs()
        # A stage is one Lightning epoch, so that no step depends on where the data ends.
        self.data.steps_per_epoch = self.steps
        self.data.prefetch = self.trainer_config.prefetch
        has_checkpoint = self.checkpoint_path.exists()
        with ExitStack() as stack:
            stack.enter_context(_restore_determinism())
            stack.callback(setattr, self.model, "trainer", None)
            trainer = self._build_trainer(report)
            if (options := self.trainer_config.compile) is not False:
                compiled_loss = _compile_loss(self.model, {} if options is True else options)
                stack.enter_context(_replace_training_loss(self.model, compiled_loss))
            elif self._should_use_cuda_graphs():
                graphed_loss = GraphedLoss(self.model).compute_loss
                stack.enter_context(_replace_training_loss(self.model, graphed_loss))
            try:
                trainer.fit(
                    self.model.train(),
                    datamodule=self.data,
                    ckpt_path=self.checkpoint_path
                    if has_checkpoint
                    else self.initial_checkpoint_path,
                )
            except SIGTERMException:
                # Lightning would exit with status 0, as after a completed run.
                raise SystemExit(143) from None
            except RuntimeError as error:
                raise _explain_error(error) or error  # noqa: B904

    def _build_trainer(self, report: ReportFn) -> pl.Trainer:
        config, output_dir = self.trainer_config, self.checkpoint_path.with_name(LIGHTNING_DIR)
        schedule, budget = ValidationSchedule(self.validation_count), TimeBudget(self.seconds)
        best_weights = BestWeights(self.monitor, self.save_top_k, self.name)
        curve = TrainingCurve(
            self.name, report, self.data, schedule, best_weights, config.log_every_n_steps
        )
        resume = ResumeCheckpoint(
            self.checkpoint_path, config.checkpoint_seconds, schedule, self.checkpoint_metadata
        )
        callbacks = [StepSeeding(self.seed), schedule, budget, best_weights, *self.callbacks]
        callbacks += [curve, resume]
        has_custom_bar = any(isinstance(callback, ProgressBar) for callback in self.callbacks)
        if not has_custom_bar and "enable_progress_bar" not in config.passed_arguments:
            callbacks.append(StepProgressBar(self.name, budget))
        for callback in self.callbacks:
            if isinstance(callback, ModelCheckpoint) and callback.dirpath is None:
                callback.dirpath = str(output_dir / "checkpoints")

        arguments: dict[str, Any] = {
            "enable_progress_bar": has_custom_bar,
            "enable_model_summary": False,
            "num_sanity_val_steps": 0,
            **config.get_lightning_arguments(),
            **instantiate_trainer_arguments(
                config.passed_arguments | {"strategy": self._select_strategy()}
            ),
        }
        arguments["plugins"].append(SafeCheckpointIO())
        trainer = pl.Trainer(
            **arguments,
            precision=config.training_precision,  # type: ignore[arg-type]
            deterministic=config.deterministic if config.device_type == "cuda" else None,  # type: ignore[arg-type]
            accumulate_grad_batches=config.accumulate_grad_batches,
            max_steps=self.steps,
            check_val_every_n_epoch=None,
            val_check_interval=self.steps * config.accumulate_grad_batches,
            limit_val_batches=None if self.validation_count else 0,
            callbacks=callbacks,
            logger=curve.logger,
            log_every_n_steps=1,
            default_root_dir=output_dir,
        )
        if config.passed_arguments.get("profiler"):
            profiler = trainer.profiler  # type: ignore[attr-defined]
            profiler.dirpath = profiler.dirpath or output_dir
            profiler.filename = profiler.filename or "profile"
        return trainer

    def _should_use_cuda_graphs(self) -> bool:
        config = self.trainer_config
        # Another callback may freeze parameters or add hooks, which a captured graph would ignore.
        passive_callbacks = EarlyStopping, ModelCheckpoint
        return (
            config.cuda_graphs
            and config.device_type == "cuda"
            and (config.world_size, config.strategy) == (1, "auto")
            # The graph has the backward pass, and so cannot follow float16's loss scale.
            and config.training_precision != "16-mixed"
            and not config.passed_arguments.get("detect_anomaly")
            and all(type(callback) in passive_callbacks for callback in self.callbacks)
            and can_capture_loss(self.model)
        )

    def _select_strategy(self) -> object:
        config = self.trainer_config
        if config.strategy != "auto" or config.world_size == 1:
            return config.strategy
        # A user's callback may freeze parameters at any step.
        if self.callbacks or may_have_unused_parameters(self.model, self.data):
            return "ddp_find_unused_parameters_true"
        return "ddp"


@contextmanager
def _restore_determinism() -> Generator[None]:
    """Undo the process-wide flags of `Trainer(deterministic=)`, which decoding does not need."""
    is_enabled = torch.are_deterministic_algorithms_enabled()
    is_warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
    try:
        yield
    finally:
        if torch.are_deterministic_algorithms_enabled() or is_enabled:
            torch.use_deterministic_algorithms(is_enabled, warn_only=is_warn_only)


def _compile_loss(model: Model, options: dict[str, Any]) -> Callable[[Batch], Tensor]:
    # Sequence lengths differ from batch to batch.
    options = {"dynamic": True, **options}
    try:
        return torch.compile(model.loss, **options)
    except (TypeError, RuntimeError) as error:
        raise StylecapError(f"trainer.compile is invalid: {error}") from error


@contextmanager
def _replace_training_loss(model: Model, loss_fn: Callable[[Batch], Tensor]) -> Generator[None]:
    """Make `model.loss` call `loss_fn` in training. Validation and decoding stay eager."""
    eager_loss = model.loss
    vars(model)["loss"] = lambda batch: (loss_fn if model.training else eager_loss)(batch)
    try:
        yield
    finally:
        del vars(model)["loss"]


def _explain_error(error: RuntimeError) -> StylecapError | None:
    """Return a user-facing error for a failure that a setting causes."""
    remedies = {
        "does not have a deterministic implementation": "Set trainer.deterministic=warn.",
        "Early stopping conditioned on metric": "val_score is valid in every stage.",
        "parameters that were not used in producing the loss": (
            "Set trainer.strategy=ddp_find_unused_parameters_true."
        ),
    }
    for text, remedy in remedies.items():
        if text in str(error):
            return StylecapError(f"{str(error).splitlines()[0].rstrip('.')}. {remedy}")
    return None
