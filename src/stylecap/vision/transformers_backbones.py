"""Backbones from transformers: an image encoder, or the vision tower of a vision-language model."""

import inspect
from typing import Any, NamedTuple

import torch
from PIL import Image
from torch import Tensor, nn

from stylecap.errors import StylecapError
from stylecap.hub import get_snapshot, load_pretrained, load_trainable
from stylecap.vision.feature_layout import pool_to_grid
from stylecap.vision.vlm_processor import MODEL_LOADER, VLMProcessor, is_pixel_input, move_inputs

_PADDING_COLOR = (128, 128, 128)


def scale_shape(shape: tuple[float, float], scale: float, multiple: int = 1) -> tuple[int, int]:
    """Multiply both sides by `scale`, and round each to a positive multiple of `multiple`."""
    width, height = (max(1, round(side * scale / multiple)) * multiple for side in shape)
    return width, height


def pad_to_square(image: Image.Image, size: int) -> Image.Image:
    """Resize `image` to fit a square of side `size`, and centre it on a grey background."""
    resized = image.resize(scale_shape(image.size, size / max(image.size)))
    square = Image.new("RGB", (size, size), _PADDING_COLOR)
    square.paste(resized, ((size - resized.width) // 2, (size - resized.height) // 2))
    return square


class SnapshotSource(NamedTuple):
    """Where a transformers model's weights are: a hub ID or a local directory."""

    repository: str

    def hash_weights(self) -> str:
        """Return the identity of the weights, for a cache key."""
        return get_snapshot(self.repository).revision


class TransformersBackbone(nn.Module):
    """A vision transformer, such as SigLIP's. Its position embeddings adapt to any image shape.

    Args:
        name: A hub ID or a directory, for `AutoModel`. A text encoder in it is discarded.
        grid: The side length of the spatial grid that follows the pooled vector.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, grid: int, upsample: bool = True) -> None:
        super().__init__()
        self.grid, self.upsample = grid, upsample
        self.trunk = load_trainable("AutoModel", name, dtype=torch.float32).get_encoder("image")
        if not isinstance(getattr(self.trunk.config, "patch_size", None), int):
            raise StylecapError(
                f"backbone.name={name} is not a vision transformer. Give one, or use a timm model."
            )
        processor = load_pretrained("AutoImageProcessor", name)
        self.register_buffer("mean", torch.tensor(processor.image_mean) * 255, persistent=False)
        self.register_buffer("std", torch.tensor(processor.image_std) * 255, persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        """Map uint8 [batch, height, width, 3] to [batch, 1 + grid², hidden_size]."""
        pixel_values = ((pixels - self.mean) / self.std).permute(0, 3, 1, 2)
        outputs = self.trunk(pixel_values=pixel_values, interpolate_pos_encoding=True)
        rows, columns = (side // self.trunk.config.patch_size for side in pixels.shape[1:3])
        # Any class or register tokens precede the patches.
        patches = outputs.last_hidden_state[:, -rows * columns :]
        pooled = outputs.get("pooler_output", patches.mean(1))[:, None]
        if not self.grid:
            return pooled
        feature_map = patches.transpose(1, 2).unflatten(2, (rows, columns))
        return torch.cat([pooled, pool_to_grid(feature_map, self.grid, self.upsample)], 1)


class VisionTower(nn.Module):
    """The processor, image encoder and projector of an image-text-to-text model.

    Args:
        name: A hub ID or a directory.
        size: If the number of image tokens depends on an image's shape, every image is padded to
            a square of this side, because the rows of the feature store have one shape.
    """

    def __init__(self, name: str, size: int) -> None:
        super().__init__()
        self.processor, self.size = VLMProcessor(name), size
        model: Any = load_trainable(MODEL_LOADER, name, dtype="auto")
        if "mm_encoder_outputs" not in inspect.signature(model.forward).parameters:
            raise self._build_storage_error()
        # The language model is never run here, and is most of the weights.
        model.get_decoder().layers = nn.ModuleList()
        self.model = model.float()
        shapes = [(size, size), (4 * size, size), (2 * size, 4 * size)]
        square, *others = map(self._describe_layout, shapes)
        self._accepts_any_shape = all(layout == square for layout in others)

    def _describe_layout(self, shape: tuple[int, int]) -> dict[str, object]:
        """Return the inputs for an image of `shape`, with only the size of the pixel tensors."""
        inputs = self.processor.build_inputs([Image.new("RGB", shape)], [None])
        return {
            name: value.shape if is_pixel_input(name) else value.tolist()
            for name, value in inputs.items()
        }

    def forward(self, pixels: Tensor) -> Tensor:
        """Map uint8 [batch, height, width, 3] to [batch, image tokens, the decoder's width]."""
        images = [Image.fromarray(array) for array in pixels.cpu().numpy()]
        if not self._accepts_any_shape:
            images = [pad_to_square(image, self.size) for image in images]
        inputs = move_inputs(self.processor.build_inputs(images, [None] * len(images)), self.model)
        encode = self.model.base_model.get_image_features
        names = inputs.keys() & inspect.signature(encode).parameters.keys()
        outputs = encode(**{name: inputs[name] for name in names}, return_dict=True)
        # DeepStack models add further image features to several decoder layers.
        if outputs.get("deepstack_features") is not None:
            raise self._build_storage_error()
        features = torch.cat([rows.flatten(0, -2) for rows in outputs.pooler_output])
        return features.unflatten(0, (len(images), -1))

    def _build_storage_error(self) -> StylecapError:
        return StylecapError(
            f"The image features of {self.processor.name} cannot be stored. Set "
            "backbone.finetune=true, which runs the vision tower in every step."
        )
