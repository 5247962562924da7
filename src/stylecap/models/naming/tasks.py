"""Task datasets of the naming model: each image's caption nouns, and the concept detectors."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch

from stylecap.constraints import (
    NonNegativeInt,
    PositiveInt,
    Probability,
    validate_arguments,
)
from stylecap.data.corpus import Corpus
from stylecap.data.example import Example, TaskDataset, hash_to_unit_interval
from stylecap.data.leakage import compute_example_fingerprints, filter_held_out
from stylecap.errors import StylecapError
from stylecap.files import read_blocks
from stylecap.hardware import get_default_device
from stylecap.locations import GENERATED
from stylecap.models.naming.concept_detectors import (
    ConceptDetectors,
    iter_pooled_features,
    load_imagenet_detectors,
    sample_pooled_features,
    train_detectors,
)
from stylecap.models.naming.synthetic_concepts import generate_scene_concepts
from stylecap.models.naming.wordnet import NounHierarchy, load_nouns
from stylecap.path_types import PathString
from stylecap.text.imagenet_nouns import load_imagenet_nouns
from stylecap.text.tagging.mentions import extract_caption_nouns
from stylecap.text.words import split_words
from stylecap.vision.image_features import ImageFeatures, open_image_features
from stylecap.vision.images import find_images

# Metadata keys, which are stored in saved models. Each value is a list of strings.
NOUNS_KEY = "nouns"  # the output vocabulary
TRACES_KEY = "traces"  # each concept's candidate names, separated by spaces
CONCEPTS_KEY = "concepts"  # each concept's synset ID and name, as in "n02084071 dog.n.01"
# A name is common if its count is at least this fraction of the most frequent name's (§3.3.2).
COMMON_NAME_FRACTION = 0.1
# The fraction of training images held out from the classifiers, to train the ranker on.
_RANKER_FRACTION = 0.15


@dataclass(frozen=True, kw_only=True)
class NamingTask(TaskDataset):
    """A task dataset with the arrays that the naming model stores as buffers.

    Attributes:
        detector_parameters: [synsets, width + 1], the detectors' weights and then their bias.
        detection_settings: [2], the detection threshold, and 1 for a softmax or 0 for sigmoids.
        concept_statistics: [concepts, 3], the concept's row of `detector_parameters`, and the
            numbers of training images in which it is detected and in which it is also described.
        name_statistics: [names of all traces, 3], the name's count in its concept's images, its
            hypernym level and its log frequency.
        noun_frequencies: [nouns], the fraction of training images whose captions have the noun.
    """

    detector_parameters: np.ndarray
    detection_settings: np.ndarray
    concept_statistics: np.ndarray
    name_statistics: np.ndarray
    noun_frequencies: np.ndarray


@dataclass
class _ConceptUsage:
    """How the captions of the images in which a concept is detected use its candidate names."""

    name_levels: dict[str, int]  # each candidate name's hypernym level
    detected_count: int = 0
    described_count: int = 0
    name_counts: Counter[str] = field(default_factory=Counter)

    def add_image(self, noun_counts: Counter[str]) -> None:
        """Count an image in which the concept is detected, given its caption nouns."""
        counts = {noun: count for noun, count in noun_counts.items() if noun in self.name_levels}
        self.detected_count += 1
        self.described_count += bool(counts)
        self.name_counts.update(counts)


def build_ranking_task(corpus: Corpus) -> TaskDataset:
    """Build the ranker's dataset from the training images that `build_naming_task` holds out."""
    train = [example for example in corpus.factual.train if _is_ranker_example(example)]
    return TaskDataset(_convert_to_nouns(train), _convert_to_nouns(corpus.factual.val))


@validate_arguments("task")
def build_naming_task(
    corpus: Corpus,
    wordnet: PathString | None,
    concepts: PathString | None,
    word_counts: PathString | None,
    levels: NonNegativeInt,
    threshold: Probability,
    min_photos: PositiveInt,
    imagenet_nouns: bool = False,
) -> NamingTask:
    """Build the classifiers' dataset, and select the concepts and nouns (Mathews §3.4.1).

    Args:
        corpus: Captioned images with stored features.
        wordnet: WordNet's `dict/` directory, or None to download it.
        concepts: See `build_concept_detectors`.
        word_counts: A text file or directory for word frequencies, or None to use the captions.
        levels: How many hypernym levels above a concept contribute candidate names.
        threshold: The detector probability above which a concept is present.
        min_photos: The minimum number of training images that use a noun, and in which a concept
            is both detected and described.
        imagenet_nouns: Whether only the lemmas of ImageNet's synsets are names (§3.4.2.1).
    """
    if not corpus.images:
        raise StylecapError(
            "Naming requires captioned images. Use data=flickr8k, coco, sbu or own."
        )
    hierarchy = load_noun_hierarchy(wordnet)
    train = _convert_to_nouns(
        [example for example in corpus.factual.train if not _is_ranker_example(example)]
    )
    noun_counts = [Counter(example.references[0].split()) for example in train]
    image_counts = Counter(noun for counts in noun_counts for noun in counts)
    if imagenet_nouns:
        image_counts = Counter({noun: image_counts[noun] for noun in load_imagenet_nouns()})
    nouns = sorted(noun for noun, count in image_counts.items() if count >= min_photos)
    paths = [example.image for example in train if example.image]
    sample_features = sample_pooled_features(corpus.images, paths)
    detectors = build_concept_detectors(corpus, hierarchy, concepts, sample_features, nouns)
    usages = [
        _ConceptUsage(
            {
                name: level
                for name, level in hierarchy.get_candidate_names(synset, levels).items()
                if image_counts[name] >= min_photos
            }
        )
        for synset in detectors.synsets
    ]
    detections = (
        is_detected
        for features in iter_pooled_features(corpus.images, paths)
        for is_detected in (detectors(features) > threshold).numpy()
    )
    for counts, is_detected in zip(noun_counts, detections, strict=True):
        for index in np.flatnonzero(is_detected).tolist():
            usages[index].add_image(counts)
    if word_counts:
        corpus_counts = _count_words(Path(word_counts))
    else:
        corpus_counts = Counter(noun for counts in noun_counts for noun in counts.elements())

    synsets, traces, concept_statistics, name_statistics = [], [], [], []
    for index, (synset, usage) in enumerate(zip(detectors.synsets, usages, strict=True)):
        if usage.described_count < min_photos:
            continue
        synsets.append(synset)
        traces.append(" ".join(usage.name_levels))
        concept_statistics.append((index, usage.detected_count, usage.described_count))
        name_statistics += [
            (usage.name_counts[name], level, math.log1p(corpus_counts[name]))
            for name, level in usage.name_levels.items()
        ]
    if not synsets:
        raise StylecapError(
            f"No concept is both detected and named in {min_photos} training images. Add images, "
            "or lower task.threshold or task.min_photos."
        )
    return NamingTask(
        train,
        _convert_to_nouns(corpus.factual.val),
        metadata={
            NOUNS_KEY: nouns,
            TRACES_KEY: traces,
            CONCEPTS_KEY: [f"{synset} {hierarchy.format_synset(synset)}" for synset in synsets],
        },
        detector_parameters=torch.cat([detectors.weight, detectors.bias[:, None]], 1).numpy(),
        detection_settings=np.array([threshold, detectors.use_softmax], np.float32),
        concept_statistics=np.array(concept_statistics),
        name_statistics=np.array(name_statistics, np.float32),
        noun_frequencies=np.array([image_counts[noun] / len(train) for noun in nouns], np.float32),
    )


def load_noun_hierarchy(wordnet: str | None) -> NounHierarchy:
    """Load the hierarchy that the `wordnet` setting names: a directory, `GENERATED` or None."""
    return load_nouns(str(generate_scene_concepts()) if wordnet == GENERATED else wordnet)


def build_concept_detectors(
    corpus: Corpus,
    hierarchy: NounHierarchy,
    concepts: str | None,
    sample_features: torch.Tensor,
    nouns: Sequence[str] = (),
) -> ConceptDetectors:
    """Train concept detectors, or load the backbone's pretrained ones.

    Args:
        corpus: Provides the backbone, and the held-out images that no detector may train on.
        hierarchy: WordNet's nouns.
        concepts: A directory with a subdirectory of images for each synset, `GENERATED`, or None
            for ImageNet's classes.
        sample_features: Pooled features [images, width], which calibrate a zero-shot classifier.
        nouns: Caption nouns. A zero-shot classifier gets a class for each physical one.
    """
    assert corpus.images
    if concepts is None:

        def get_label(synset: str) -> str:
            if synset not in hierarchy.lemmas:
                raise StylecapError(f"This WordNet lacks ImageNet's {synset}. Use version 3.0.")
            return hierarchy.lemmas[synset][0].replace("_", " ")

        # ImageNet has no class for frequent nouns such as man, street and grass.
        extra_synsets = _find_physical_synsets(hierarchy, nouns)
        return load_imagenet_detectors(
            corpus.images.spec, sample_features, get_label, extra_synsets
        )
    root = generate_scene_concepts() if concepts == GENERATED else Path(concepts)
    labels: dict[Path, str] = {}
    for directory in sorted(root.glob("[!.]*/")):
        if not (synset := hierarchy.find_synset(directory.name)):
            raise StylecapError(
                f"{directory} must be named after a synset, such as n02084071 or dog.n.01."
            )
        labels |= dict.fromkeys(find_images([directory]), synset)
    concept_images = open_image_features(corpus.images.spec, list(labels), get_default_device())
    paths = _remove_held_out_images(concept_images, corpus)
    labels = {path: labels[path] for path in paths}
    if len(set(labels.values())) < 2:
        raise StylecapError(f"{root} must have image directories for at least two synsets.")
    return train_detectors(concept_images, labels, get_default_device())


def _find_physical_synsets(hierarchy: NounHierarchy, nouns: Sequence[str]) -> list[str]:
    """For each noun, select the first of its top two senses that is a physical entity."""
    physical_entity = hierarchy.find_synset("physical_entity.n.01")
    synsets = []
    for noun in nouns:
        for synset in hierarchy.senses.get(noun, [])[:2]:
            if physical_entity in hierarchy.list_hypernyms(synset):
                synsets.append(synset)
                break
    return synsets


def _remove_held_out_images(concept_images: ImageFeatures, corpus: Corpus) -> list[Path]:
    """List the concept images that match no corpus image outside the train split."""
    assert corpus.images
    digests = corpus.images.digests
    train_paths = {example.image for example in corpus.captions.train}
    held_out = {
        fingerprint
        for path in digests
        if path not in train_paths
        for fingerprint in compute_example_fingerprints(Example("", path), digests)
    }
    examples = [Example("", path) for path in concept_images.digests]
    examples = filter_held_out(examples, concept_images.digests, held_out)
    return [example.image for example in examples if example.image]


def _is_ranker_example(example: Example) -> bool:
    return hash_to_unit_interval(f"ranker {example.id}") < _RANKER_FRACTION


def _convert_to_nouns(examples: list[Example]) -> list[Example]:
    """Replace each example's captions by one text of their nouns. Drop examples with none."""
    noun_lists = extract_caption_nouns([example.references for example in examples])
    return [
        replace(example, references=(" ".join(nouns),))
        for example, nouns in zip(examples, noun_lists, strict=True)
        if nouns
    ]


def _count_words(root: Path) -> Counter[str]:
    paths = sorted(root.rglob("*.txt", case_sensitive=False)) if root.is_dir() else [root]
    return Counter(
        word for path in paths for text in read_blocks(path) for word in split_words(text)
    )
