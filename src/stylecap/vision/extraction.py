"""Feature extraction with a frozen backbone, shared by training and inference."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
import torch
from torch import nn

from stylecap.hardware import has_fast_bfloat16
from stylecap.vision.backbones import PIXELS, BackboneSpec, build_backbone
from stylecap.vision.image_sources import ImageSource
from stylecap.vision.images import ImageDecodeError


class FeatureExtractor:
    """Decodes images in a thread pool, and runs the backbone of `spec` on `device`."""

    def __init__(self, spec: BackboneSpec, device: torch.device, upsample: bool = True) -> None:
        self.spec = spec
        self.upsample = upsample
        self.device = device
        self.bfloat16 = spec.name != PIXELS and has_fast_bfloat16(device)
        self.batch_size = 64 if device.type == "cuda" else 16

    @cached_property
    def _network(self) -> nn.Module:
        network = build_backbone(self.spec, upsample=self.upsample)
        network = network.eval().requires_grad_(False).to(self.device)
        # Cast once: autocast would copy every matrix for every batch.
        for layer in network.modules():
            if self.bfloat16 and isinstance(layer, nn.Linear | nn.Conv2d):
                layer.bfloat16()
        return network

    def __call__[Source: ImageSource](
        self, paths: Sequence[Source]
    ) -> Iterator[dict[Source, np.ndarray | ImageDecodeError]]:
        """Yield, for each batch, every image's model input or its decoding error.

        An input is float16 [positions, width], or uint8 [size, size, 3] if `spec.finetune`.
        """
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for start in range(0, len(paths), self.batch_size):
                chunk = paths[start : start + self.batch_size]
                results = dict(zip(chunk, pool.map(self._load_pixels, chunk), strict=True))
                pixels = {
                    path: result
                    for path, result in results.items()
                    if isinstance(result, np.ndarray)
                }
                # A fine-tuned backbone is part of the model, which therefore takes pixels.
                if pixels and not self.spec.finetune:
                    features = self._extract_features(list(pixels.values()))
                    results.update(zip(pixels, features, strict=True))
                yield results

    def _load_pixels(self, path: ImageSource) -> np.ndarray | ImageDecodeError:
        try:
            return self.spec.load_pixels(path)
        except ImageDecodeError as error:
            return error

    def _extract_features(self, pixels: list[np.ndarray]) -> np.ndarray:
        if self.spec.has_variable_shape:
            return np.concatenate([self._run_network(torch.tensor(item)[None]) for item in pixels])
        batch = torch.from_numpy(np.stack(pixels))
        if self.bfloat16:
            # In bfloat16 the result depends on the kernel, so pad every batch to the same shape.
            batch = batch[torch.arange(self.batch_size).clamp(max=len(pixels) - 1)]
        return self._run_network(batch)[: len(pixels)]

    def _run_network(self, batch: torch.Tensor) -> np.ndarray:
        network = self._network
        with torch.no_grad(), torch.autocast(self.device.type, torch.bfloat16, self.bfloat16):
            return network(batch.to(self.device)).half().cpu().numpy()
