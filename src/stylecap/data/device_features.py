"""Copying batches to a GPU without waiting, and keeping image features in its memory."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from stylecap.vision.image_features import ImageFeatures

# The rest is for the model, and for other jobs on the same GPU.
_MAX_FREE_MEMORY_FRACTION = 0.25
_IMAGES_PER_COPY = 1024


def copy_to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """Return `tensor` on `device`. A copy to CUDA is queued, and the host does not wait for it."""
    if tensor.is_cpu and device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


class DeviceFeatures:
    """Looks up the features of `paths` on `device`, so that a batch transfers only indices."""

    def __init__(self, images: ImageFeatures, paths: Sequence[Path], device: torch.device) -> None:
        self._rows = {path: row for row, path in enumerate(paths)}
        sample = images.load_batch(paths[:1])[0]
        self._features = sample.new_empty((len(paths), *sample.shape), device=device)
        for start in range(0, len(paths), _IMAGES_PER_COPY):
            chunk = slice(start, start + _IMAGES_PER_COPY)
            self._features[chunk] = images.load_batch(paths[chunk])

    def load_batch(self, paths: Sequence[Path]) -> Tensor:
        """Return features [batch, positions, width] on the device."""
        rows = torch.tensor([self._rows[path] for path in paths])
        return self._features[copy_to_device(rows, self._features.device)]


def fits_on_device(images: ImageFeatures, paths: Sequence[Path], device: torch.device) -> bool:
    """Return whether `paths` have stored features, small enough to keep on the CUDA `device`."""
    if images.store is None or not paths:
        return False
    free_bytes, _ = torch.cuda.mem_get_info(device)
    return images.load_batch(paths[:1]).nbytes * len(paths) < _MAX_FREE_MEMORY_FRACTION * free_bytes
