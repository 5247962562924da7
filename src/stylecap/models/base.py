"""The interface between a model and the trainer, the search and serialization."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol

import pytorch_lightning as pl
import torch
from torch import Tensor

from stylecap.data.batch import Batch, Schema
from stylecap.data.datamodule import EVALUATION_BATCH_SIZE, LossBatch, TaskDataModule
from stylecap.data.example import sample_by_id
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.decoding.protocol import State
from stylecap.decoding.search import Hypothesis, search_hypotheses
from stylecap.errors import StylecapError
from stylecap.hub import get_records, pin_records
from stylecap.nn.image_encoder import ImageEncoder
from stylecap.nn.optimizer import OptimizerConfig, OptimizerFactory
from stylecap.nn.validation_loss import ValidationLoss
from stylecap.text.words import detokenize_text

# The suffixes of settings that affect training and not the shapes of the weights.
_TRAINING_ONLY_SUFFIXES = ("dropout", "smoothing")
_FEATURE_STATISTICS_SAMPLE_SIZE = 2000


class Criterion(Protocol):
    """A training objective that replaces `Model.loss`."""

    def prepare_from_data(self, model: Model, data: TaskDataModule) -> None:
        """Validate `model` and precompute from `data`, before the first step."""

    def __call__(self, model: Model, batch: Batch, progress: float) -> Tensor:
        """Return the loss summed over tokens. `progress` is the fraction of steps completed."""


class Model(pl.LightningModule):
    """The base class of all models. Optional capabilities are in `stylecap.models.protocols`.

    A subclass implements `loss`, `start` and `step`. Its constructor takes `schema`, and then
    plain YAML values.

    Attributes:
        model_type: The name under which a class of stylecap is saved: the stem of its file in
            `conf/model/`. A user's class needs none.
        supports_cuda_graphs: Whether `loss` reads only the `style`, `photos`, `source` and `target`
            of a batch, ignores further padding, and neither reads a tensor's value on the host nor
            has a side effect. Each subclass must set it again.
        schema: The vocabularies, styles and image features.
        config: `_target_` and the constructor's arguments.
        optimizer_config: The optimizer, its schedule and the gradient clipping.
        optimizer_factory: Builds an optimizer that replaces `optimizer_config.name`.
        criterion: The training objective, if it is not `loss`.
        predict_config: The decode settings of `predict_step`.
        progress: The fraction of training steps completed.
        validation_loss: The batches that `validation_step` has seen in this validation.
    """

    model_type: ClassVar[str]
    supports_cuda_graphs: ClassVar[bool] = False
    config: dict[str, Any]
    optimizer_config = OptimizerConfig()
    optimizer_factory: OptimizerFactory | None = None
    predict_config = GenerationConfig()
    criterion: Criterion | None = None
    progress = 0.0

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.schema = schema
        self.validation_loss = ValidationLoss()

    def __getstate__(self) -> dict[str, Any]:
        # A DDP rank unpickles the model, and must load the same pretrained files as its parent.
        records = get_records(self.list_pretrained_settings())
        return super().__getstate__() | {"_pretrained_records": records}

    def __setstate__(self, state: dict[str, Any]) -> None:
        pin_records(state.pop("_pretrained_records", {}))
        super().__setstate__(state)

    @property
    def task_name(self) -> str:
        """One of "captioning", "restyling", "translation", "simplification" and "naming"."""
        return "captioning"

    @property
    def supported_styles(self) -> list[str]:
        """The styles that the model can generate."""
        return self.schema.styles

    @property
    def supports_token_decoding(self) -> bool:
        """Whether `generate_text` is a plain search over `step`, in the target vocabulary."""
        return type(self).step is not Model.step and type(self).generate_text is Model.generate_text

    @property
    def architecture_settings(self) -> dict[str, Any]:
        """The settings that another model must share to be initialized from these weights."""
        return {
            name: value
            for name, value in self.config.items()
            if not name.endswith(_TRAINING_ONLY_SUFFIXES)
        }

    @property
    def image_encoders(self) -> list[ImageEncoder]:
        """All submodules that read images."""
        return [module for module in self.modules() if isinstance(module, ImageEncoder)]

    def loss(self, batch: Batch) -> Tensor:
        """Return the scalar loss, summed over the tokens of `batch.target`."""
        raise NotImplementedError

    def start(self, batch: Batch) -> State:
        """Encode `batch`, and return the decoder state with one hypothesis for each item."""
        raise NotImplementedError

    def step(self, state: State, tokens: Tensor) -> tuple[Tensor, State]:
        """Run one decoding step.

        Args:
            state: The result of `start` or of the previous step.
            tokens: The last token ID of each hypothesis [batch, hypotheses].

        Returns:
            Log-probabilities [batch, hypotheses, vocabulary], and the next state.
        """
        raise NotImplementedError

    def generate(
        self, batch: Batch, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[Hypothesis]]:
        """Return each item's hypotheses, best first. `seeds` has one seed for each item."""
        return search_hypotheses(self, batch, config, seeds)

    def generate_text(
        self, batch: Batch, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[tuple[str, float]]]:
        """Return each item's texts and scores, best first, before `format_output` is applied."""
        decode = self.schema.target.decode
        return [
            [(decode(hypothesis.token_ids), hypothesis.score) for hypothesis in hypotheses]
            for hypotheses in self.generate(batch, config, seeds)
        ]

    def format_output(self, text: str) -> str:
        """Convert a result of `generate_text`, by default pretokenized, to ordinary text."""
        return detokenize_text(text)

    def compute_log_probs(self, batch: Batch, tokens: Tensor) -> Tensor:
        """Run the decoder with teacher forcing.

        Args:
            batch: The inputs.
            tokens: Decoder input IDs [batch, length].

        Returns:
            Log-probabilities of each next token [batch, length, vocabulary].
        """
        state, step_log_probs = self.start(batch), []
        for step_tokens in tokens.split(1, 1):
            log_probs, state = self.step(state, step_tokens)
            step_log_probs.append(log_probs)
        return torch.cat(step_log_probs, 1)

    def prepare_from_data(self, data: TaskDataModule) -> None:
        """Compute what the model needs from the training data, before the first step."""
        for encoder in self.image_encoders:
            self.fit_feature_statistics(encoder, data)

    def init_from_trained(self, data: TaskDataModule, trained: Model) -> None:
        """Replaces `prepare_from_data` in a warm start, once `trained`'s weights are copied."""

    def merge_metadata(self, new_metadata: Mapping[str, Any]) -> dict[str, Any]:
        """Return the metadata of a model that starts from this one on a task's `new_metadata`."""
        return {**self.schema.metadata, **new_metadata}

    def training_step(self, loss_batch: LossBatch, batch_index: int) -> Tensor:
        """Return the loss per token, and log it as `train_loss`."""
        batch, token_count = loss_batch
        self.progress = self.global_step / self._count_training_steps()
        loss = self.criterion(self, batch, self.progress) if self.criterion else self.loss(batch)
        loss = loss / token_count
        # Lightning reads a `prog_bar` value from the device in every step, also without a bar.
        self.log("train_loss", loss, prog_bar=self.trainer.progress_bar_callback is not None)
        return loss

    def on_validation_epoch_start(self) -> None:
        self.validation_loss.reset()

    def validation_step(self, loss_batch: LossBatch, batch_index: int) -> None:
        """Add a batch to `val_loss`, in float32 whatever the training precision."""
        batch, token_count = loss_batch
        with torch.autocast(self.device.type, enabled=False):
            self.validation_loss.update(int(batch.style[0]), self.loss(batch).item(), token_count)

    def on_validation_epoch_end(self) -> None:
        if (value := self.validation_loss.compute()) is not None:
            self.log("val_loss", value, prog_bar=True)

    def predict_step(self, batch: Batch, batch_index: int, dataloader_idx: int = 0) -> list[str]:
        """Return each item's best text, decoded in float32 with `predict_config`."""
        start = batch_index * EVALUATION_BATCH_SIZE
        seeds = range(start, start + len(batch.style))
        with torch.autocast(self.device.type, enabled=False):
            n_best_lists = self.generate_text(batch, self.predict_config, seeds)
        return [self.format_output(n_best[0][0]) for n_best in n_best_lists]

    def configure_optimizers(self) -> Any:
        """Return the optimizer, and a scheduler that spans the Trainer's steps."""
        optimizer = self.optimizer_config.build_optimizer(self, self.optimizer_factory)
        scheduler = self.optimizer_config.build_scheduler(optimizer, self._count_training_steps())
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def configure_gradient_clipping(
        self,
        optimizer: torch.optim.Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        """Clip as the Trainer says, or by default as `optimizer_config` does."""
        if gradient_clip_val is None:
            gradient_clip_val = self.optimizer_config.clip
            gradient_clip_algorithm = gradient_clip_algorithm or self.optimizer_config.clip_by
        self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)

    def _count_training_steps(self) -> int:
        trainer = self.trainer
        steps = trainer.max_steps if trainer.max_steps > 0 else trainer.estimated_stepping_batches
        if math.isinf(steps):
            raise StylecapError("The schedule needs an end. Give max_steps or max_epochs.")
        return int(steps)

    def list_pretrained_settings(self) -> list[object]:
        """List the settings that may name a pretrained model: the config and the tokenizers."""
        vocabularies = self.schema.source, self.schema.target
        names = [getattr(vocabulary, "pretrained", None) for vocabulary in vocabularies]
        return [getattr(self, "config", None), *names]

    def photo_encoder(self, width: int, dropout: float, pooled: bool) -> ImageEncoder:
        """Build a module that maps `batch.photos` to [batch, positions, width].

        Args:
            width: The output size.
            dropout: The dropout rate on the input features.
            pooled: Whether to use only the global feature vector, so that `positions` is 1.
        """
        if self.schema.backbone is None:
            raise self.build_input_error("photos")
        return ImageEncoder(self.schema.backbone, self.schema.feature_shape, width, dropout, pooled)

    @staticmethod
    def fit_feature_statistics(encoder: ImageEncoder, data: TaskDataModule) -> None:
        """Prepare `encoder` on a fixed sample of the training images."""
        batches = data.iter_input_batches(
            sample_by_id(data.task.train, _FEATURE_STATISTICS_SAMPLE_SIZE)
        )
        encoder.prepare_from_data(batch.photos for batch in batches if batch.photos is not None)

    def register_dynamic_buffers(self, *names: str) -> None:
        """Register empty buffers whose shapes depend on the data. Loading resizes them."""
        for name in names:
            self.register_buffer(name, torch.empty(0))
        self.register_load_state_dict_pre_hook(_resize_buffers)

    def build_input_error(self, required_input: str) -> StylecapError:
        """Build the error for a stage whose task does not provide `required_input`."""
        return StylecapError(
            f"{type(self).__name__} reads {required_input}, which this stage lacks. Choose another "
            "model."
        )


def _resize_buffers(model: Model, state_dict: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name, _buffer in list(model.named_buffers(recurse=False)):
        if prefix + name in state_dict:
            setattr(model, name, torch.empty_like(state_dict[prefix + name]))
