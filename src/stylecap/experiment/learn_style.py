"""Adding the style of some books to a restyler, within a time limit."""

import math
import re
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import torch

from stylecap.data.datamodule import TaskDataModule, list_training_pairs
from stylecap.data.datasets.style_sentences import (
    MIN_SENTENCES,
    read_raw_sentences,
    read_style_sentences,
)
from stylecap.data.example import FACTUAL, Example, TaskDataset
from stylecap.errors import StylecapError, check_number
from stylecap.hardware import get_default_device
from stylecap.inference.model_sequence import ModelSequence
from stylecap.inference.restyling import RestylePipeline
from stylecap.model_files import DEFAULT_RESTYLER, SHIPPED_MODELS
from stylecap.models.base import Model
from stylecap.models.model_dir import read_manifest, save_model_dir
from stylecap.models.protocols import PromptableRestyler
from stylecap.models.serialization import load_model, save_model
from stylecap.nn.optimizer import OptimizerConfig
from stylecap.progress import log
from stylecap.training.trainer_config import TrainerConfig
from stylecap.training.training_job import TrainingJob

_BATCH_SIZE, _MAX_EPOCHS = 16, 3
_OPTIMIZER_CONFIG = OptimizerConfig("muon", 0.005, 0.0, 0.05, 0.7, 1.0, "norm", 0.0)
# An upper bound on the training throughput of two cores, which limits the tagging time.
_SENTENCES_PER_MINUTE = 4000
_FINALIZATION_SECONDS = 20
_SAMPLE_CAPTIONS = [
    "A brown dog is running through the snow.",
    "Two children play with a ball on the beach.",
    "A woman in a red coat is standing by a window.",
    "An old man reads a newspaper on a park bench.",
    "A boat with no sails is tied to a wooden dock.",
]


@runtime_checkable
class StyleExtensible(Protocol):
    """A restyler that `learn_style` can add a style to."""

    def extend_with_style(
        self, style: str, train_sentences: list[str], val_sentences: list[str]
    ) -> tuple[Model, TaskDataset]:
        """Return a new model with an untrained `style`, and the task to train it on."""


@dataclass(frozen=True)
class StyleTrainingResult:
    """The result of `learn_style`.

    Attributes:
        samples: Plain captions, mapped to their rewrites in the new style.
        held_out: The number of validation sentences. 0 if no weights were trained.
        bits_before: The validation loss before training, in bits per word.
        bits_after: The validation loss after training.
    """

    samples: dict[str, str]
    held_out: int = 0
    bits_before: float | None = None
    bits_after: float | None = None


def learn_style(
    books: Sequence[str | Path],
    output: str | Path,
    minutes: float = 10,
    model: str | Path | None = None,
    description: str | None = None,
    examples: str | Path | None = None,
) -> StyleTrainingResult:
    """Learn a style from books, and save it as a style directory.

    Args:
        books: Text, EPUB, HTML or Markdown files, or directories of them.
        output: A new or empty directory. Its name becomes the style's name.
        minutes: The approximate time limit.
        model: A saved model whose restyler is extended. By default `shipped-styles`.
        description: The style in words. The template restyler takes none.
        examples: A CSV or TSV file with the columns `plain` and `styled`. The template restyler
            takes none.

    Returns:
        Sample rewrites. For the template restyler, also the loss before and after training.
    """
    check_number("minutes", minutes, 0.1, 24 * 60)
    deadline = time.monotonic() + max(60 * minutes - _FINALIZATION_SECONDS, 30 * minutes)
    output = Path(output).expanduser().absolute()
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise StylecapError(
            f"{output} is already in use. Name a new directory, or delete that one."
        )
    style = re.sub(r"[^\w-]+", "_", output.name).replace(FACTUAL, "own")
    output.parent.mkdir(parents=True, exist_ok=True)
    max_sentences = max(MIN_SENTENCES, round(minutes * _SENTENCES_PER_MINUTE))
    book_paths = [Path(book).expanduser() for book in books]
    stage_dirs, generation_configs = read_manifest(model or SHIPPED_MODELS[DEFAULT_RESTYLER])
    *_, stage = stage_dirs
    base_model = load_model(stage_dirs[stage])

    validation = None
    if isinstance(base_model, PromptableRestyler):
        base_model.to(get_default_device())
        sentences = read_raw_sentences(style, book_paths, max_sentences)
        examples_file = Path(examples).expanduser() if examples else None
        restyler: Model = base_model.clone_with_book(
            style, sentences, description, examples_file, deadline
        )
    elif not isinstance(base_model, StyleExtensible):
        raise StylecapError(
            f"{model} has no restyler. Remove --model, or give it a run of "
            "experiment=style_transfer or semstyle_plus."
        )
    elif description or examples:
        raise StylecapError(
            "The template restyler cannot use a description or examples. Remove them, or remove "
            "--model."
        )
    else:
        train_sentences, val_sentences = read_style_sentences(style, book_paths, max_sentences)
        restyler, task = base_model.extend_with_style(style, train_sentences, val_sentences)
        validation = _train_adapter(restyler, task, deadline)

    with tempfile.TemporaryDirectory(prefix="stylecap-") as staging_dir:
        save_model(restyler, Path(staging_dir))
        save_model_dir({stage: Path(staging_dir)}, generation_configs, set(), output)
    pipeline = RestylePipeline(ModelSequence({stage: restyler.eval()}, generation_configs))
    rewrites = map(str, pipeline.restyle(_SAMPLE_CAPTIONS, style))
    samples = dict(zip(_SAMPLE_CAPTIONS, rewrites, strict=True))
    return StyleTrainingResult(samples, *(validation or ()))


def _train_adapter(restyler: Model, task: TaskDataset, deadline: float) -> tuple[int, float, float]:
    """Return the number of validation sentences, and their loss before and after training."""
    if len(task.val) < 2:
        raise StylecapError("These sentences are too short to learn from. Give longer prose.")
    data = TaskDataModule(task, restyler.schema, None, _BATCH_SIZE, seed=0)
    log.info("Learning from %d sentences", len(task.train))
    bits_before = _compute_bits_per_word(restyler, data, task.val)
    restyler.optimizer_config = _OPTIMIZER_CONFIG
    with tempfile.TemporaryDirectory(prefix="stylecap-") as checkpoint_dir:
        TrainingJob(
            "Learning",
            restyler,
            data,
            TrainerConfig(),
            Path(checkpoint_dir, "last.ckpt"),
            steps=math.ceil(_MAX_EPOCHS * len(data.pairs) / _BATCH_SIZE),
            seconds=max(deadline - time.monotonic(), 1),
        )(lambda _: None)
    return len(task.val), bits_before, _compute_bits_per_word(restyler, data, task.val)


@torch.no_grad()
def _compute_bits_per_word(restyler: Model, data: TaskDataModule, examples: list[Example]) -> float:
    restyler.to(get_default_device())
    pairs = sorted(list_training_pairs(examples), key=lambda pair: len(pair[1]))
    batches = (data.collate_pairs(pairs[start : start + 32]) for start in range(0, len(pairs), 32))
    nats = sum(restyler.eval().loss(batch.to(restyler.device)).item() for batch in batches)
    return nats / math.log(2) / sum(len(text.split()) + 1 for _, text in pairs)
