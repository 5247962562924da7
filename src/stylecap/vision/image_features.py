"""A data set's images as model inputs: stored features, pixels or precomputed features."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from stylecap.cache import (
    compute_fingerprint,
    get_cache_root,
    get_or_compute,
    hash_files,
    lock_path,
)
from stylecap.progress import create_progress_bar, log
from stylecap.source_hash import hash_source
from stylecap.vision.backbones import BackboneSpec
from stylecap.vision.embedded_images import sort_for_reading
from stylecap.vision.extraction import FeatureExtractor
from stylecap.vision.images import ImageDecodeError
from stylecap.vision.store import FeatureStore


@dataclass
class ImageFeatures:
    """Looks up model inputs by image path. `store` is None if the backbone is fine-tuned."""

    spec: BackboneSpec
    key: str  # covers the backbone, its weights and the preprocessing
    digests: dict[Path, str]  # the content hash of each decodable image
    errors: dict[Path, str] = field(default_factory=dict)
    store: FeatureStore | None = None
    imputed_features: dict[Path, np.ndarray] = field(default_factory=dict)  # of missing images

    def load_batch(self, paths: Sequence[Path]) -> Tensor:
        """Return features [batch, positions, width], or pixels [batch, size, size, 3]."""
        if self.store is None:
            return torch.from_numpy(np.stack([self.spec.load_pixels(path) for path in paths]))
        rows = [
            0 if image_path in self.imputed_features else self.store.rows[self.digests[image_path]]
            for image_path in paths
        ]
        features = np.asarray(self.store.array[rows])
        for index, path in enumerate(paths):
            if path in self.imputed_features:
                features[index] = self.imputed_features[path]
        return torch.from_numpy(features)


def open_image_features(
    spec: BackboneSpec, paths: Sequence[Path], device: torch.device, upsample: bool = True
) -> ImageFeatures:
    """Open the feature store of `spec`, extracting the features that it lacks.

    Args:
        spec: The backbone's settings.
        paths: The image files.
        device: Where to run the backbone.
        upsample: Whether extraction accepts a `spec.grid` that is finer than the feature map.

    Returns:
        The features. Missing and undecodable images are listed in its `errors`.
    """
    errors = {path: f"{path}: no such file" for path in paths if not path.is_file()}
    existing_paths = sort_for_reading(path for path in paths if path not in errors)
    digests = dict(zip(existing_paths, hash_files(existing_paths), strict=True))
    extractor = FeatureExtractor(spec, device, upsample)
    source = spec.get_weight_source()
    weights_hash = source.hash_weights() if source else None
    key = compute_fingerprint(
        asdict(spec), weights_hash, extractor.bfloat16, hash_source(FeatureExtractor.__module__)
    )
    paths_by_digest = {digest: path for path, digest in digests.items()}
    if spec.finetune:
        store, decode_errors = None, _find_decode_errors(extractor, paths_by_digest, key)
    else:
        store, decode_errors = _fill_store(extractor, paths_by_digest, key)
    errors |= {
        path: decode_errors[digest] for path, digest in digests.items() if digest in decode_errors
    }
    usable = {path: digest for path, digest in digests.items() if digest not in decode_errors}
    return ImageFeatures(spec, key, usable, errors, store)


def _fill_store(
    extractor: FeatureExtractor, image_paths: dict[str, Path], key: str
) -> tuple[FeatureStore, dict[str, str]]:
    store_dir = get_cache_root() / "features" / key
    decode_errors: dict[str, str] = {}
    with lock_path(store_dir):
        store = FeatureStore(store_dir)
        pending = {path: digest for digest, path in image_paths.items() if digest not in store.rows}
        log.info(
            "Features: %d images stored, %d to extract",
            len(image_paths) - len(pending),
            len(pending),
        )
        with create_progress_bar("Extracting features", len(pending), "images") as bar:
            for results in extractor(list(pending)):
                store.add(
                    {
                        pending[image_path]: result
                        for image_path, result in results.items()
                        if isinstance(result, np.ndarray)
                    }
                )
                decode_errors |= {
                    pending[image_path]: str(result)
                    for image_path, result in results.items()
                    if isinstance(result, ImageDecodeError)
                }
                bar.update(len(results))
    return store, decode_errors


def _find_decode_errors(
    extractor: FeatureExtractor, image_paths: dict[str, Path], key: str
) -> dict[str, str]:
    def check_images(digests: list[str]) -> list[str | None]:
        batches = extractor([image_paths[digest] for digest in digests])
        return [
            str(result) if isinstance(result, ImageDecodeError) else None
            for batch in batches
            for result in batch.values()
        ]

    results_by_digest = get_or_compute(
        f"broken-{key}", image_paths, check_images, "Checking images", "images"
    )
    return {digest: error for digest, error in results_by_digest.items() if error}
