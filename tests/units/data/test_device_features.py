from pathlib import Path

import numpy as np
import torch

from stylecap.data import device_features
from stylecap.vision.backbones import BackboneSpec
from stylecap.vision.image_features import ImageFeatures
from stylecap.vision.store import FeatureStore


def test_device_features_equal_the_stored_and_imputed_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(device_features, "_IMAGES_PER_COPY", 2)
    digests = {Path(f"{index}.jpg"): f"{index:032}" for index in range(4)}
    store, rng = FeatureStore(tmp_path), np.random.default_rng(0)
    store.add({digest: rng.random((2, 3)) for digest in digests.values()})
    imputed = {Path("missing.jpg"): rng.random((2, 3))}
    images = ImageFeatures(BackboneSpec("pixels"), "", digests, {}, store, imputed)
    paths, device = [*imputed, *reversed(digests)], torch.device("cpu")

    features = device_features.DeviceFeatures(images, paths, device)
    requested = [paths[index] for index in (4, 0, 2, 2, 3)]
    torch.testing.assert_close(features.load_batch(requested), images.load_batch(requested))

    # Five images of six float16 values take 60 bytes.
    for free_bytes, expected in (241, True), (239, False):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _, size=free_bytes: (size, size))
        assert device_features.fits_on_device(images, paths, device) == expected
