"""Loading the corpus that a config describes."""

from pathlib import Path

import torch

from stylecap.config.datasets import read_splits
from stylecap.config.instantiation import Config, instantiate_section
from stylecap.constraints import PositiveInt, check_value
from stylecap.data.corpus import Corpus, assemble_corpus
from stylecap.data.probes import mask_corpus
from stylecap.errors import StylecapError
from stylecap.model_files import list_stage_dirs, pin_pretrained, read_training_fingerprints
from stylecap.vision.backbones import PRECOMPUTED, BackboneSpec
from stylecap.vision.image_features import ImageFeatures, open_image_features
from stylecap.vision.precomputed import open_precomputed


def parse_backbone_config(config: Config) -> tuple[BackboneSpec, str | None]:
    """Return the backbone's spec, and the path of the features if it is `precomputed`."""
    settings = dict(config["backbone"])
    features = settings.pop("features", None)
    check_value("backbone.upsample", settings.pop("upsample", True), bool)
    if settings.pop("channels_first", None) is not None and not features:
        raise StylecapError("backbone.channels_first applies only to backbone=precomputed.")
    spec = instantiate_section(BackboneSpec, "backbone", settings)
    if spec.name == PRECOMPUTED and not features:
        raise StylecapError("backbone=precomputed needs backbone.features=DIRECTORY_OR_NPZ_FILE.")
    return spec, features


def _get_channels_first(config: Config) -> bool | None:
    """Return `backbone.channels_first`. A run saved without the key read its arrays as False."""
    channels_first = config["backbone"].get("channels_first", False if config.get("run") else None)
    check_value("backbone.channels_first", channels_first, bool | None)
    return channels_first


def get_book_styles(config: Config) -> dict[str, str]:
    """Return the book directory of each style that has one."""
    return {style: directory for style, directory in config["styles"].items() if directory}


def load_corpus(config: Config, device: torch.device) -> Corpus:
    """Read the data sets and books, extract image features, and remove leakage.

    Args:
        config: The resolved config of the run.
        device: The device for feature extraction.
    """
    spec, features = parse_backbone_config(config)
    for name, value in config["book_filter"].items():
        check_value(f"book_filter.{name}", value, PositiveInt)

    def open_features(paths: list[Path]) -> ImageFeatures:
        if features:
            return open_precomputed(spec, Path(features), paths, _get_channels_first(config))
        # A config that was saved without the key keeps its grid.
        return open_image_features(spec, paths, device, config["backbone"].get("upsample", True))

    main_splits = read_splits("data", config["data"], config["limit"])
    extra_splits = [
        read_splits(f"extra_data.{name}", settings, config["limit"])
        for name, settings in config["extra_data"].items()
    ]
    styles = get_book_styles(config)
    model_paths = config.get("run") or config["init_from"], *config.get("ensemble", [])
    # Before feature extraction, which must use the backbone weights of these saved models.
    for model_path in filter(None, model_paths):
        for directory in list_stage_dirs(model_path):
            pin_pretrained(directory)
    training_fingerprints = set().union(*map(read_training_fingerprints, model_paths))
    corpus = assemble_corpus(
        main_splits,
        extra_splits,
        open_features,
        styles,
        **config["book_filter"],
        trained_on=training_fingerprints,
    )
    mask_kinds = config.get("mask")
    return (
        mask_corpus(corpus, [mask_kinds] if isinstance(mask_kinds, str) else mask_kinds)
        if mask_kinds
        else corpus
    )
