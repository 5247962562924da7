"""The Lightning DataModule that every task uses."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader

from stylecap.data.batch import MAX_TOKENS, Batch, Schema, pad_sequences
from stylecap.data.device_features import DeviceFeatures, copy_to_device, fits_on_device
from stylecap.data.example import Example, TaskDataset
from stylecap.data.sampler import StepBatchSampler
from stylecap.text.tokenizers.vocabulary import PAD
from stylecap.vision.image_features import ImageFeatures

TrainingPair = tuple[Example, str]

EVALUATION_BATCH_SIZE = 128


class LossBatch(NamedTuple):
    """The input of `training_step` and `validation_step`.

    Attributes:
        batch: This rank's examples, with targets.
        token_count: The divisor of `Model.loss`. In training it is the mean over the step's ranks
            and accumulated batches. In validation, 0 marks a filler that must not be scored.
    """

    batch: Batch
    token_count: float


@dataclass
class _Loader[T]:
    """A sized iterable of batches. Lightning would add a padding sampler to a `DataLoader`."""

    length: int
    iterate: Callable[[], Iterator[T]]

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[T]:
        return self.iterate()


def _queue_copy(loss_batch: LossBatch, device: torch.device) -> LossBatch:
    batch = Batch._make(
        copy_to_device(value, device) if isinstance(value, torch.Tensor) else value
        for value in loss_batch.batch
    )
    return LossBatch(batch, loss_batch.token_count)


def list_training_pairs(examples: Sequence[Example]) -> list[TrainingPair]:
    """Return one `(example, reference)` pair for each reference of each example."""
    return [(example, text) for example in examples for text in example.references]


class TaskDataModule(pl.LightningDataModule):
    """Loads the training batch of each optimizer step, and shards the validation split.

    Args:
        task: The examples.
        schema: The tokenizers and style IDs.
        images: The image features, or None for text-only data.
        batch_size: The size of a batch, summed over all ranks. The Trainer's
            `accumulate_grad_batches` of them make one optimizer step.
        seed: Determines the order of the examples.
        num_workers: The number of data loader processes.

    Attributes:
        pairs: The training `(example, reference)` pairs.
        steps_per_epoch: The length of a Lightning epoch. By default one pass over `pairs`.
        prefetch: On CUDA, whether to keep the training features on the device if they fit, and to
            copy batches through pinned memory while the device runs earlier steps.
        fingerprints: Those of the training examples, if the caller has recorded them.
    """

    def __init__(
        self,
        task: TaskDataset,
        schema: Schema,
        images: ImageFeatures | None,
        batch_size: int,
        seed: int,
        num_workers: int = 0,
    ) -> None:
        super().__init__()
        self.task = task
        self.schema = schema
        self.images = images
        self.num_workers = num_workers
        self.pairs = list_training_pairs(task.train)
        self.batch_size = batch_size
        self.steps_per_epoch: int | None = None
        self.prefetch = False
        self.fingerprints: set[str] = set()
        self._seed = seed
        self._rank, self._world_size, self._accumulation = 0, 1, 1
        self._restored_step = 0

        if task.is_parallel_text and schema.source:
            # Source and target cost about the same, so bucket by the token counts of both.
            self._target_lengths = [len(schema.target.encode(text)) + 1 for _, text in self.pairs]
            self._source_lengths = [
                len(schema.source.encode(example.source or "")) for example, _ in self.pairs
            ]
        else:
            # The word count plus END approximates the token count without tokenizing.
            self._target_lengths = [
                min(text.count(" ") + 1, MAX_TOKENS) + 1 for _, text in self.pairs
            ]
            self._source_lengths = []
        self._sampler = self._build_sampler()

    def __getstate__(self) -> dict[str, Any]:
        # Data loader workers unpickle this object. The trainer holds process groups and callbacks.
        return vars(self) | {"trainer": None}

    def setup(self, stage: str) -> None:
        assert self.trainer
        self._rank, self._world_size = self.trainer.global_rank, self.trainer.world_size
        self._restored_step = 0
        if self._accumulation != self.trainer.accumulate_grad_batches:
            self._accumulation = self.trainer.accumulate_grad_batches
            self._sampler = self._build_sampler()

    def state_dict(self) -> dict[str, Any]:
        return {"step": self.trainer.global_step if self.trainer else 0}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        # Lightning may start the loader before it has restored its own `global_step`.
        self._restored_step = state_dict["step"]

    def train_dataloader(self) -> _Loader[LossBatch]:
        """Return the batches of an epoch, which starts at the Trainer's current step."""
        step_size = self.batch_size * self._accumulation
        steps = self.steps_per_epoch or math.ceil(len(self.pairs) / step_size)
        length = steps * self._accumulation

        def iterate_epoch() -> Iterator[LossBatch]:
            assert self.trainer
            start = max(self.trainer.global_step, self._restored_step) * self._accumulation
            device = self.trainer.strategy.root_device
            prefetch = self.prefetch and device.type == "cuda"
            features = self._load_device_features(device, length) if prefetch else None
            loader: DataLoader = DataLoader(
                range(start, start + length),  # type: ignore[arg-type]
                batch_size=None,
                collate_fn=partial(self.get_step_batch, features=features),  # type: ignore[arg-type]
                num_workers=self.num_workers,
                pin_memory=prefetch and self.num_workers > 0,
                # A worker exits when its parent dies. Under forkserver it would outlive it.
                multiprocessing_context="spawn" if self.num_workers else None,
            )
            return map(partial(_queue_copy, device=device), loader) if prefetch else iter(loader)

        return _Loader(length, iterate_epoch)

    def val_dataloader(self) -> _Loader[LossBatch]:
        """Return this rank's validation batches, each of one style. No pair occurs twice."""
        batches = []
        for style in sorted({example.style for example in self.task.val}):
            pairs = list_training_pairs([item for item in self.task.val if item.style == style])
            batches += _split_batches(pairs)
        shard = batches[self._rank :: self._world_size]

        def collate_batch(pairs: Sequence[TrainingPair]) -> LossBatch:
            batch = self.collate_pairs(pairs)
            assert batch.target is not None
            return LossBatch(batch, int((batch.target != PAD).sum()) if shard else 0)

        # A rank with no batch would skip Lightning's validation loop, and the others would wait.
        loaded = shard or batches[:1]
        return _Loader(len(loaded), lambda: map(collate_batch, loaded))

    def predict_dataloader(self) -> _Loader[Batch]:
        """Return this rank's share of the validation examples, in batches without targets."""
        shard = _split_batches(self.task.val)[self._rank :: self._world_size]
        return _Loader(
            len(shard), lambda: (self.schema.build_batch(items, self.images) for items in shard)
        )

    def get_step_batch(self, batch_index: int, features: DeviceFeatures | None = None) -> LossBatch:
        """Return this rank's shard of a training batch. Without accumulation, one is a step."""
        step, part = divmod(batch_index, self._accumulation)
        indices = self._sampler[step].tolist()
        shard_count = self._world_size * self._accumulation
        token_count = sum(self._target_lengths[index] for index in indices) / shard_count
        shard = indices[part * self._world_size + self._rank :: shard_count]
        pairs = [self.pairs[index] for index in shard]
        return LossBatch(self.collate_pairs(pairs, features), token_count)

    def collate_pairs(
        self, pairs: Sequence[TrainingPair], features: DeviceFeatures | None = None
    ) -> Batch:
        """Build a training batch, with `labels` if every example has `word_labels`."""
        examples, texts = zip(*pairs, strict=True)
        batch = self.schema.build_batch(examples, features or self.images, texts)
        if all(example.word_labels for example in examples):
            # The final 0 is the label of END.
            labels = [
                (*example.word_labels[example.references.index(text)][:MAX_TOKENS], 0)
                for example, text in pairs
            ]
            batch = batch._replace(labels=pad_sequences(labels, np.float32))
        return batch._replace(references=[example.references for example in examples])

    def iter_input_batches(self, examples: Sequence[Example], size: int = 256) -> Iterator[Batch]:
        """Yield `examples` in order, in batches of at most `size` and without targets."""
        for start in range(0, len(examples), size):
            yield self.schema.build_batch(examples[start : start + size], self.images)

    def _load_device_features(
        self, device: torch.device, batch_count: int
    ) -> DeviceFeatures | None:
        """Copy the training features to a GPU, if they fit and the epoch reads as many anyway."""
        if self.num_workers or not (self.images and self.schema.backbone):
            return None
        paths = list(dict.fromkeys(example.image for example in self.task.train if example.image))
        read_count = batch_count * self.batch_size / self._world_size
        if read_count < len(paths) or not fits_on_device(self.images, paths, device):
            return None
        return DeviceFeatures(self.images, paths, device)

    def _build_sampler(self) -> StepBatchSampler:
        return StepBatchSampler(
            [example.style for example, _ in self.pairs],
            self._target_lengths,
            self.batch_size * self._accumulation,
            self._seed,
            self._source_lengths,
        )


def _split_batches[T](items: Sequence[T]) -> list[Sequence[T]]:
    starts = range(0, len(items), EVALUATION_BATCH_SIZE)
    return [items[start : start + EVALUATION_BATCH_SIZE] for start in starts]
