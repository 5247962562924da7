"""Image backbones: networks that map pixels to feature vectors."""

from contextlib import nullcontext
from dataclasses import dataclass
from math import isqrt, sqrt
from typing import Annotated, Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from stylecap.constraints import Choice, Range, check_fields
from stylecap.errors import StylecapError
from stylecap.vision.feature_layout import pool_to_grid
from stylecap.vision.image_sources import ImageSource, load_source
from stylecap.vision.timm_weights import WeightSource, check_architecture, get_weight_source
from stylecap.vision.transformers_backbones import (
    SnapshotSource,
    TransformersBackbone,
    VisionTower,
    pad_to_square,
    scale_shape,
)

PIXELS = "pixels"
PRECOMPUTED = "precomputed"
# The values of `BackboneSpec.library`.
TIMM, TRANSFORMERS, VLM = "timm", "transformers", "vlm"

# The sides of an image of variable shape are multiples of this, and so of the usual patch sizes.
_SIDE_MULTIPLE = 16
_MAX_ASPECT_RATIO = 8
# A vision-language model's processor resizes an image itself. This multiple of `size` bounds it.
_MAX_VLM_SCALE = 4


@dataclass(frozen=True)
class BackboneSpec:
    """The settings that determine an image's features. It is saved with a model."""

    name: str  # a model of `library`, `pixels` or `precomputed`
    size: Annotated[int, Range(16, 2048)] = 224
    # The side length of the spatial grid that follows the pooled vector.
    grid: Annotated[int, Range(0, 64)] = 0
    hub_file: str | None = None
    pretrained: bool = True
    finetune: bool = False
    # `vlm` is the vision tower of an image-text-to-text model of transformers.
    library: Annotated[str, Choice(TIMM, TRANSFORMERS, VLM)] = TIMM
    # Whether to avoid stretching. An image is padded to a square unless `has_variable_shape`.
    keep_aspect_ratio: bool = False
    # Whether the grid is VGG's last convolution's output, before the final max pooling.
    before_pooling: bool = False

    def __post_init__(self) -> None:
        check_fields(self, "backbone")
        if not (self.pretrained or self.finetune):
            raise StylecapError("backbone.pretrained=false needs backbone.finetune=true.")
        if self.finetune and self.name in (PIXELS, PRECOMPUTED):
            raise StylecapError(f"{self.name} has no weights to fine-tune. Try backbone=resnet18.")
        if self.library != TIMM and (self.hub_file or not self.pretrained):
            raise StylecapError(
                f"backbone.hub_file and backbone.pretrained=false apply only to timm models, and "
                f"backbone.library={self.library}. Remove the setting."
            )
        if self.library == VLM and self.grid:
            raise StylecapError("backbone=vlm keeps every image token. Remove backbone.grid.")
        if self.before_pooling and not (self.grid and self.name.startswith("vgg")):
            raise StylecapError(
                "backbone.before_pooling=true needs a VGG model and backbone.grid above 0. Set it "
                "to false."
            )

    @property
    def has_variable_shape(self) -> bool:
        """Whether the shape of `load_pixels` depends on the image."""
        return self.keep_aspect_ratio and self.library != TIMM and not self.finetune

    def get_weight_source(self) -> WeightSource | SnapshotSource | None:
        """Return the location of the pretrained weights, or None if the backbone has none."""
        if self.name in (PIXELS, PRECOMPUTED) or not self.pretrained:
            return None
        if self.library != TIMM:
            return SnapshotSource(self.name)
        return get_weight_source(self.name, self.hub_file)

    def load_pixels(self, source: ImageSource) -> np.ndarray:
        """Load an image, never cropped, as uint8 [size, size, 3] unless `has_variable_shape`."""
        image = load_source(source, at_least=self.size)
        width, height = image.size
        shape = (self.size, self.size)
        if self.has_variable_shape and self.library == VLM:
            shape = scale_shape(image.size, min(1, _MAX_VLM_SCALE * self.size / max(image.size)))
        elif self.has_variable_shape:
            # About as many patches as a square has, so that every image costs the same.
            ratio = sqrt(min(max(width / height, 1 / _MAX_ASPECT_RATIO), _MAX_ASPECT_RATIO))
            shape = scale_shape((ratio, 1 / ratio), self.size, _SIDE_MULTIPLE)
        elif self.keep_aspect_ratio:
            return np.asarray(pad_to_square(image, self.size))
        return np.asarray(image.resize(shape, Image.Resampling.BICUBIC))


def build_backbone(
    spec: BackboneSpec, load_weights: bool = True, upsample: bool = True
) -> nn.Module:
    """Build a module that maps uint8 images [batch, height, width, 3] to [batch, positions, width].

    Args:
        spec: The backbone's settings.
        load_weights: Whether to load pretrained weights. False if a checkpoint supplies them.
        upsample: Whether `spec.grid` may be finer than the feature map, instead of an error.
    """
    if spec.library == VLM:
        return VisionTower(spec.name, spec.size)
    if spec.library == TRANSFORMERS:
        return TransformersBackbone(spec.name, spec.grid, upsample)
    return (
        PixelBackbone(spec) if spec.name == PIXELS else TimmBackbone(spec, load_weights, upsample)
    )


class PixelBackbone(nn.Module):
    """Uses the image, downsampled to 16x16, as its features. For the synthetic scenes."""

    def __init__(self, spec: BackboneSpec) -> None:
        super().__init__()
        if spec.grid:
            raise StylecapError("The pixels backbone has no grid. Set backbone.grid=0.")

    def forward(self, pixels: Tensor) -> Tensor:
        return F.adaptive_avg_pool2d(pixels.permute(0, 3, 1, 2) / 255, 16).flatten(1)[:, None]


class _SkipInitialization(TorchFunctionMode):
    """Skips the random initialization of new linear and convolutional layers."""

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        return kwargs["tensor"] if func is nn.init.kaiming_uniform_ else func(*args, **kwargs or {})


class TimmBackbone(nn.Module):
    """A timm model without its classifier. See `build_backbone` for the tensor shapes."""

    mean: Tensor
    std: Tensor

    def __init__(self, spec: BackboneSpec, load_weights: bool, upsample: bool) -> None:
        import timm

        super().__init__()
        check_architecture(spec.name)
        pretrained = load_weights and spec.pretrained
        source = get_weight_source(spec.name, spec.hub_file) if pretrained else None
        overlay = source.build_overlay() if source else {}
        # Skip the random initialization of weights that will be overwritten; it takes a second.
        vit_options = {"img_size": spec.size, "weight_init": "skip" if pretrained else ""}
        options = vit_options if spec.name.startswith("vit_") else {}
        try:
            with _SkipInitialization() if pretrained else nullcontext():
                self.trunk = timm.create_model(
                    spec.name,
                    pretrained=pretrained,
                    pretrained_cfg_overlay=overlay,
                    num_classes=0,
                    **options,  # type: ignore[arg-type]
                )
        except (OSError, RuntimeError, SafetensorError) as error:
            raise StylecapError(
                f"Cannot load {spec.name} from {overlay.get('file', 'timm')}: {error} Delete a "
                "damaged download to fetch it again, or choose another backbone."
            ) from error
        self.name, self.grid, self.upsample = spec.name, spec.grid, upsample
        if spec.before_pooling:
            # The classifier head needs the pooled 7x7 map, and is not used with a grid.
            trunk: Any = self.trunk
            trunk.features[-1] = trunk.pre_logits = nn.Identity()
        for name in ("mean", "std"):
            values = torch.tensor(self.trunk.pretrained_cfg[name]) * 255  # type: ignore[index]
            self.register_buffer(name, values, persistent=False)
        self.to(memory_format=torch.channels_last)

    def forward(self, pixels: Tensor) -> Tensor:
        trunk: Any = self.trunk
        try:
            feature_map = trunk.forward_features(
                ((pixels - self.mean) / self.std).permute(0, 3, 1, 2)
            )
        except AssertionError as error:
            raise StylecapError(
                f"{self.name} rejects backbone.size={pixels.shape[1]}: {error} Set backbone.size="
                f"{trunk.pretrained_cfg['input_size'][-1]}."
            ) from error
        pooled = trunk.forward_head(feature_map, pre_logits=True)[:, None]
        if not self.grid:
            return pooled
        feature_map = self._to_channels_first(feature_map)
        grid = pool_to_grid(feature_map, self.grid, self.upsample)
        if pooled.shape[2] != grid.shape[2]:
            # VGG's pooled vector comes from wider layers than its grid.
            pooled = feature_map.mean((2, 3))[:, None]
        return torch.cat([pooled, grid], 1)

    def _to_channels_first(self, features: Tensor) -> Tensor:
        """Convert NCHW, NHWC or token features to [images, channels, height, width]."""
        trunk: Any = self.trunk
        if features.ndim == 4:
            is_channels_last = getattr(trunk, "output_fmt", None) == "NHWC" or (
                features.shape[1] != trunk.num_features == features.shape[3]
            )
            return features.permute(0, 3, 1, 2) if is_channels_last else features
        if features.ndim == 3:
            # Some architectures prepend a class token without declaring it.
            token_count = features.shape[1] - getattr(trunk, "num_prefix_tokens", 0)
            side = isqrt(token_count)
            if token_count - side**2 <= 1 and side > 1:
                return features[:, -(side**2) :].transpose(1, 2).unflatten(2, (side, side))
        raise StylecapError(
            f"{self.name} outputs features of shape {tuple(features.shape[1:])}, which are not a "
            "spatial grid. Set backbone.grid=0."
        )
