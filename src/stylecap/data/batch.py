"""`Batch`, and the `Schema` that converts examples to it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from stylecap.data.device_features import DeviceFeatures
from stylecap.data.example import Example
from stylecap.text.languages import LanguageProcessor
from stylecap.text.tokenizers.factory import load_tokenizer
from stylecap.text.tokenizers.vocabulary import END, PAD, Vocabulary
from stylecap.vision.backbones import BackboneSpec
from stylecap.vision.image_features import ImageFeatures

# Longer texts are truncated. A typical caption has about 12 tokens.
MAX_TOKENS = 200


class Batch(NamedTuple):
    """The tensors and texts of a batch of examples.

    Attributes:
        style: [batch] indices into `Schema.styles`.
        photos: [images, positions, feature_dim] image features, or pixel values if the backbone
            is fine-tuned. Examples without an image have no row.
        source: [batch, source_length] token IDs. Each row ends with `END`, then `PAD`.
        target: [batch, target_length] token IDs, in the same layout as `source`.
        source_texts: The pretokenized text of each row of `source`.
        target_texts: The pretokenized text of each row of `target`.
        references: All reference texts of each example. Set only in training.
        labels: [batch, target_length] per-token labels, from `Example.word_labels`.
        decoder_input_ids: The tokens for teacher forcing, if they differ from `target`.
    """

    style: Tensor
    photos: Tensor | None = None
    source: Tensor | None = None
    target: Tensor | None = None
    source_texts: Sequence[str] = ()
    target_texts: Sequence[str] = ()
    references: Sequence[Sequence[str]] = ()
    labels: Tensor | None = None
    decoder_input_ids: Tensor | None = None

    def to(self, device: torch.device) -> Batch:
        """Return a copy with every tensor on `device`."""
        return Batch._make(
            value.to(device) if isinstance(value, Tensor) else value for value in self
        )

    @property
    def pooled_features(self) -> Tensor:
        """[images, feature_dim] float32 features at position 0, the pooled vector."""
        assert self.photos is not None
        return self.photos[:, 0].float()

    def select_rows(self, rows: Tensor) -> Batch:
        """Return the examples at the indices in the 1-D tensor `rows`."""
        indices = rows.tolist()

        def select_field(value: Any) -> Any:
            if isinstance(value, Tensor):
                return value[rows]
            return [value[index] for index in indices] if value else value

        return Batch._make(map(select_field, self))


@dataclass(frozen=True)
class Schema:
    """A model's inputs and outputs. It is saved with the weights.

    Attributes:
        target: The tokenizer of the output text.
        styles: The style names, in the order of their IDs.
        source: The tokenizer of the input text, or None if the model takes no text.
        backbone: The image backbone, or None if the model takes no images.
        feature_shape: (positions, feature_dim), or empty if the model takes pixel values.
        metadata: JSON from `TaskDataset.metadata`, which only the model's family interprets.
        languages: The Moses pre- and postprocessing, if the task uses it.
    """

    target: Vocabulary
    styles: list[str]
    source: Vocabulary | None = None
    backbone: BackboneSpec | None = None
    feature_shape: tuple[int, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
    languages: LanguageProcessor | None = None

    def build_batch(
        self,
        examples: Sequence[Example],
        images: ImageFeatures | DeviceFeatures | None,
        targets: Sequence[str] = (),
    ) -> Batch:
        """Tokenize `examples` and load their image features.

        Args:
            examples: Examples with pretokenized sources, and styles that are in `styles`.
            images: The features of their images, or None for text-only data.
            targets: One pretokenized target text per example. Empty for inference.

        Returns:
            A batch without `references` or `labels`. It is on the CPU, except for the `photos` of
            `DeviceFeatures`.
        """
        image_paths = [example.image for example in examples if example.image]
        sources = [example.source or "" for example in examples]
        features = None
        if images and self.backbone and image_paths:
            features = images.load_batch(image_paths)
        return Batch(
            style=torch.tensor([self.styles.index(example.style) for example in examples]),
            photos=features,
            source=_encode_texts(self.source, sources) if self.source else None,
            target=self.encode_targets(targets) if targets else None,
            source_texts=sources,
            target_texts=targets,
        )

    def encode_targets(self, texts: Sequence[str]) -> Tensor:
        """Return [len(texts), max_length] target token IDs, with `END` and padding."""
        return _encode_texts(self.target, texts)

    def to_json(self) -> dict[str, Any]:
        """Serialize the schema. Its keys are part of the saved-model format."""
        return {
            "styles": self.styles,
            "backbone": asdict(self.backbone) if self.backbone else None,
            "feature_shape": self.feature_shape,
            "source": self.source.to_json() if self.source else None,
            "target": self.target.to_json(),
            "word_lists": self.metadata,
            "languages": self.languages.to_json() if self.languages else None,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Schema:
        """Deserialize the result of `to_json`."""
        return cls(
            load_tokenizer(saved["target"]),
            saved["styles"],
            None if saved["source"] is None else load_tokenizer(saved["source"]),
            BackboneSpec(**saved["backbone"]) if saved["backbone"] else None,
            tuple(saved["feature_shape"]),
            saved["word_lists"],
            LanguageProcessor.from_json(saved["languages"]) if saved.get("languages") else None,
        )


def _encode_texts(vocabulary: Vocabulary, texts: Sequence[str]) -> Tensor:
    return pad_sequences([[*vocabulary.encode(text)[:MAX_TOKENS], END] for text in texts])


def pad_sequences(rows: Sequence[Sequence[float]], dtype: type = np.int64) -> Tensor:
    """Right-pad `rows` with `PAD` into a [len(rows), max_length] tensor of NumPy `dtype`."""
    padded: np.ndarray = np.full((len(rows), max(map(len, rows))), PAD, dtype)
    for index, row in enumerate(rows):
        padded[index, : len(row)] = row
    return torch.from_numpy(padded)
