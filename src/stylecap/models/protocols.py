"""Optional capabilities of a model. Callers test for one with `isinstance` or `issubclass`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, Self, runtime_checkable

from stylecap.data.batch import Batch
from stylecap.data.datamodule import TaskDataModule
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.text.alignment.words import AlignedPair

# A text and its score. A higher score is better.
type ScoredText = tuple[str, float]


@dataclass(frozen=True)
class Explanation:
    """What a report shows of how one text was generated.

    Attributes:
        token_weights: A value from 0 to 1 for each token.
        attention_maps: Pairs of a label and a weight for each cell of the image grid.
    """

    token_weights: list[float] = field(default_factory=list)
    attention_maps: list[tuple[str, list[float]]] = field(default_factory=list)


class ExportTable(NamedTuple):
    """A table of learned values: the label columns' headings, and each row's labels and values."""

    headings: list[str]
    rows: list[tuple[list[str], dict[str, float | None]]]


@runtime_checkable
class ClosedFormModel(Protocol):
    """A model that takes no gradient steps."""

    def fit(self, data: TaskDataModule) -> None:
        """Compute the whole state from `data`. Replaces `prepare_from_data` and training."""


@runtime_checkable
class Controllable(Protocol):
    """A model that reads `decode.strength` or entries of `decode.controls`."""

    @classmethod
    def list_controls(cls) -> tuple[str, ...]:
        """List the controls that the model reads. "strength" stands for `decode.strength`."""


@runtime_checkable
class CustomDecoding(Protocol):
    """A model that decodes in its own way, and so supports only some decode settings."""

    @classmethod
    def check_generation_config(cls, config: GenerationConfig) -> None:
        """Raise `StylecapError` if `config` has a setting that the model would ignore."""


@runtime_checkable
class Restyler(Protocol):
    """A model that rewrites ordinary sentences in a style."""

    def restyle(
        self, sentences: Sequence[str], style: str, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[ScoredText]]:
        """Rewrite each sentence.

        Args:
            sentences: Ordinary text, one sentence each.
            style: One of the model's `styles`, other than `factual`.
            config: The decode settings. `strength` is not 0.
            seeds: One for each sentence.

        Returns:
            Each sentence's rewrites, best first. A sentence that the model does not rewrite by
            design is its own rewrite. An empty list means that every candidate was rejected.
        """


@runtime_checkable
class PromptableRestyler(Restyler, Protocol):
    """A restyler that takes on a new style without training."""

    def clone_with_prompt(self, style: str, description: str) -> Self:
        """Return a model that offers the style of `description` under the name `style`."""

    def clone_with_book(
        self,
        style: str,
        sentences: Sequence[str],
        description: str | None,
        examples_file: Path | None,
        deadline: float,
    ) -> Self:
        """Return a model that offers the style of a book's `sentences` under the name `style`."""


@runtime_checkable
class PromptableCaptioner(Protocol):
    """A captioner that follows an instruction."""

    def clone_with_caption_prompt(self, prompt: str) -> Self:
        """Return a model that shares these weights, and has `prompt` for a plain caption."""


@runtime_checkable
class Explainable(Protocol):
    """A model that can show a report how it generated a text."""

    def explain_outputs(self, batch: Batch) -> list[Explanation]:
        """Explain each item. `batch.target` holds the generated text."""


@runtime_checkable
class WordDetector(Protocol):
    """A model that detects words in an image before it generates."""

    def detect_words(self, batch: Batch) -> dict[str, list[str]]:
        """Return each detector's top word for each item, by the detector's name."""


@runtime_checkable
class AlignmentAnalyzer(Protocol):
    """A model that reports how it treats aligned source and target words."""

    def analyze_alignments(self, pairs: Sequence[AlignedPair]) -> dict[str, dict[str, float]]:
        """Return tables for the report, by title."""


@runtime_checkable
class TableExporter(Protocol):
    """A model that writes CSV files into a run's `exports/` directory."""

    def export_tables(self) -> dict[str, ExportTable]:
        """Return the tables by file name, without the suffix."""
