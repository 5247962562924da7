"""Conversion of feature maps and precomputed arrays to the layout [positions, channels]."""

import numpy as np
from torch import Tensor
from torch.nn import functional as F

from stylecap.errors import StylecapError

_MIN_CHANNELS = 128
_CHANNEL_MULTIPLE = 32


def pool_to_grid(feature_map: Tensor, grid: int, upsample: bool) -> Tensor:
    """Average-pool [batch, channels, rows, columns] to [batch, grid², channels].

    Raises:
        StylecapError: `grid` exceeds both `rows` and `columns`, and `upsample` is false.
    """
    rows, columns = feature_map.shape[2:]
    if grid > max(rows, columns) and not upsample:
        raise StylecapError(
            f"backbone.grid={grid} is finer than the backbone's {rows}x{columns} feature map. Set "
            f"backbone.grid={max(rows, columns)}, or raise backbone.size. backbone=vgg16_conv5 has "
            "a 14x14 map, and backbone.upsample=true interpolates this one."
        )
    return F.adaptive_avg_pool2d(feature_map, grid).flatten(2).transpose(1, 2)


def is_channels_first(shape: tuple[int, ...]) -> bool:
    """Infer whether an array is [channels, ...], as PyTorch writes it, or [..., channels].

    Of three axes, two equal neighbours are the grid, and otherwise the longer end has the
    channels. Of two axes, the first has them only if it alone is a plausible channel count, as in
    (2048, 49) but not (577, 384).
    """
    shape = _strip_batch_axes(shape)
    if len(shape) < 2:
        return False
    first, last = shape[0], shape[-1]
    if len(shape) == 2:
        is_width = first >= _MIN_CHANNELS and first % _CHANNEL_MULTIPLE == 0
        return is_width and first > last and last % _CHANNEL_MULTIPLE != 0
    if first == shape[1]:
        return False
    # (3, 7, 7) is a grid of 7 by 7, but (5, 512, 512) could hardly be one.
    return first > last or (shape[-2] == last and last < _MIN_CHANNELS)


def flatten_positions(array: np.ndarray, channels_first: bool) -> np.ndarray:
    """Return `array` as [positions, channels], with the positions in row-major order."""
    if channels_first:
        array = np.moveaxis(array.reshape(_strip_batch_axes(array.shape)), 0, -1)
    return array.reshape(-1, array.shape[-1])


def _strip_batch_axes(shape: tuple[int, ...]) -> tuple[int, ...]:
    while len(shape) > 1 and shape[0] == 1:
        shape = shape[1:]
    return shape
