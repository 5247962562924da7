"""Concept detectors (Mathews §3.4.1.1): one linear layer over a backbone's pooled features."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional as F

from stylecap.errors import StylecapError
from stylecap.vision.backbones import BackboneSpec
from stylecap.vision.image_features import ImageFeatures
from stylecap.vision.timm_weights import WeightSource

_BATCH_SIZE = 4096
_MAX_SAMPLE_SIZE = 20_000
_MAX_ITERATIONS = 100
# Divided by the number of images, it is the L2 strength on the loss summed over images.
_L2_PENALTY = 10
_CLIP_BACKBONE = "vit_base_patch32_clip_quickgelu_224.openai"
_CLIP_LOGIT_SCALE = 100


class ConceptDetectors(NamedTuple):
    """A linear classifier with one output for each WordNet synset."""

    synsets: list[str]
    weight: Tensor  # [synsets, width]
    bias: Tensor  # [synsets]
    use_softmax: bool  # otherwise each synset has its own sigmoid

    def __call__(self, features: Tensor) -> Tensor:
        """Map `features` [images, width] to probabilities [images, synsets]."""
        logits = features @ self.weight.T + self.bias
        return logits.softmax(1) if self.use_softmax else logits.sigmoid()


def iter_pooled_features(image_features: ImageFeatures, paths: Sequence[Path]) -> Iterator[Tensor]:
    """Yield the stored pooled feature vectors of `paths` in order, in batches [images, width]."""
    if image_features.store is None:
        raise StylecapError("Naming requires stored features. Set backbone.finetune=false.")
    for start in range(0, len(paths), _BATCH_SIZE):
        yield image_features.load_batch(paths[start : start + _BATCH_SIZE])[:, 0].float()


def sample_pooled_features(image_features: ImageFeatures, paths: Sequence[Path]) -> Tensor:
    """Return the pooled features of at most `_MAX_SAMPLE_SIZE` evenly spaced `paths`."""
    stride = math.ceil(len(paths) / _MAX_SAMPLE_SIZE)
    return torch.cat(list(iter_pooled_features(image_features, paths[::stride])))


def load_imagenet_detectors(
    spec: BackboneSpec,
    sample_features: Tensor,
    get_label: Callable[[str], str],
    extra_synsets: Sequence[str],
) -> ConceptDetectors:
    """Return the backbone's pretrained classifier of ImageNet's 1,000 synsets.

    Args:
        spec: The backbone. CLIP gets a zero-shot classifier.
        sample_features: Pooled features [images, width], which calibrate CLIP's logit scale.
        get_label: Maps a synset to its noun in CLIP's prompt.
        extra_synsets: Further classes, which only CLIP supports.
    """
    import timm
    from timm.data import ImageNetInfo

    synsets = list(ImageNetInfo("imagenet-1k").label_names())
    if spec.name == _CLIP_BACKBONE:
        synsets = list(dict.fromkeys([*synsets, *extra_synsets]))
        return _build_clip_detectors(synsets, sample_features, get_label)
    if isinstance(source := spec.get_weight_source(), WeightSource):
        overlay = source.build_overlay()
        network = timm.create_model(spec.name, pretrained=True, pretrained_cfg_overlay=overlay)
        head = network.get_classifier()  # type: ignore[operator]
        expected_shape = (1000, sample_features.shape[1])
        if isinstance(head, torch.nn.Linear) and head.weight.shape == expected_shape:
            weight, bias = head.weight.detach(), head.bias.detach()
            return ConceptDetectors(synsets, weight, bias, use_softmax=True)
    raise StylecapError(
        f"{spec.name} has no ImageNet classifier for these features. Use backbone=clip or "
        "resnet50, or set concepts= to a directory with a subdirectory of images for each synset."
    )


def _build_clip_detectors(
    synsets: list[str], sample_features: Tensor, get_label: Callable[[str], str]
) -> ConceptDetectors:
    from stylecap.vision.clip import embed_texts, fetch_clip_weights

    with safe_open(fetch_clip_weights(), "pt") as checkpoint:
        projection = checkpoint.get_tensor("visual.proj").float()
    prompts = [f"a photo of a {get_label(synset)}." for synset in synsets]
    text_embeddings = torch.from_numpy(embed_texts(prompts))
    # Image embeddings have nearly equal norms, so a linear layer approximates cosine similarity.
    scale = _CLIP_LOGIT_SCALE / (sample_features @ projection).norm(dim=1).mean()
    weight = scale * text_embeddings @ projection.T
    return ConceptDetectors(synsets, weight, torch.zeros(len(synsets)), use_softmax=True)


def train_detectors(
    image_features: ImageFeatures, labels: Mapping[Path, str], device: torch.device
) -> ConceptDetectors:
    """Fit a class-balanced one-vs-rest logistic regression for each synset (eq. 3.3).

    L-BFGS fits all of them together. Each evaluation of the loss streams the stored features, so
    that memory use does not depend on the number of images.

    Args:
        image_features: The stored features.
        labels: The synset of each training image.
        device: Where to compute.
    """
    paths, synsets = list(labels), sorted(set(labels.values()))
    synset_ids = {synset: index for index, synset in enumerate(synsets)}
    label_ids = torch.tensor([synset_ids[synset] for synset in labels.values()], device=device)
    positive_counts = label_ids.bincount()
    sample = sample_pooled_features(image_features, paths).to(device)
    mean, std = sample.mean(0), sample.std(0).mean()
    weight = torch.zeros(len(synsets), len(mean), device=device, requires_grad=True)
    bias = torch.zeros(len(synsets), device=device, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [weight, bias], max_iter=_MAX_ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def compute_loss_and_gradient() -> float:
        optimizer.zero_grad()
        penalty = _L2_PENALTY / len(paths) ** 2 * weight.square().sum() / 2
        penalty.backward()
        total_loss = penalty.item()
        feature_batches = iter_pooled_features(image_features, paths)
        for features, ids in zip(feature_batches, label_ids.split(_BATCH_SIZE), strict=True):
            logits = F.linear((features.to(device) - mean) / std, weight, bias)
            is_positive = F.one_hot(ids, len(synsets)).bool()
            class_sizes = positive_counts.where(is_positive, len(paths) - positive_counts)
            loss = F.binary_cross_entropy_with_logits(
                logits, is_positive.float(), 0.5 / class_sizes, reduction="sum"
            )
            loss.backward()
            total_loss += loss.item()
        return total_loss

    optimizer.step(compute_loss_and_gradient)
    # Fold the standardization into the layer.
    folded_weight = weight.detach() / std
    folded_bias = bias.detach() - folded_weight @ mean
    return ConceptDetectors(synsets, folded_weight.cpu(), folded_bias.cpu(), use_softmax=False)
