"""The `metrics` config group, and its validation before training."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stylecap.cache import hash_files
from stylecap.data.example import Example, group_by_style, sample_by_id
from stylecap.errors import StylecapError, check_choice
from stylecap.locations import AUTO
from stylecap.metrics.coco.cider import check_enough_items
from stylecap.metrics.scoring import METRIC_NAMES, SOURCE_METRIC_NAMES, check_available
from stylecap.scorers.registry import BUILTIN_METRIC_NAMES, SCORERS, Requirement, get_requirements

# Lazy, because scoring a file needs none of these.
lazy from stylecap.data.corpus import Corpus
lazy from stylecap.data.sentiment import get_sentiment_pairs
lazy from stylecap.hub import get_snapshot
lazy from stylecap.scorers.coco_objects import find_instance_files, load_objects
lazy from stylecap.scorers.pretrained.fluency import fetch_fluency_model
lazy from stylecap.text.alignment.words import AlignedPair, align_words, read_word_alignments
lazy from stylecap.text.imagenet_nouns import load_imagenet_nouns
lazy from stylecap.text.languages import to_model_tokens
lazy from stylecap.text.tagging.pipelines import get_pipeline_dir

_SPACY_METRIC_NAMES = {"spice_dep", "invented", "lost"}
_ALIGNMENT_SAMPLE_SIZE = 512


@dataclass(frozen=True)
class MetricsConfig:
    """The `metrics` config group.

    Attributes:
        names: The metrics to compute, in report order.
        backend: `native`, or `official` for pycocoevalcap.
        leave_one_out: Score a held-out reference against the remaining references.
        moses: Compute `bleu`, `chrf` and `ter` on lowercased Moses tokens.
        shuffle_photos: Permute the images across examples, as an ablation.
        oracle: Score the n-best candidate with the highest sentence BLEU.
        word_alignments: The path of a gold alignment file, or `auto`.
        custom: A user's own metrics by name, each with a `_target_`. A null entry is skipped.
        meaning_model: The natural language inference model of `meaning`.
        fluency_model: The classifier or logistic head of `fluency`. None is the packaged head.
        bertscore_model: The encoder of `bertscore`.
        bertscore_layer: The number of its layers to apply.
        retrieval_model: The CLIP or SigLIP model of `recall1` and `recall5`.
        objects: The path of COCO's instance annotations, or `auto` to find them by the images.
        imagenet_nouns: Whether only ImageNet's nouns count as true names in the naming metrics.
    """

    names: Sequence[str]
    backend: str
    leave_one_out: bool = False
    moses: bool = False
    shuffle_photos: bool = False
    oracle: bool = False
    word_alignments: str | None = None
    custom: dict[str, Any] = field(default_factory=dict)
    meaning_model: str = "facebook/bart-large-mnli"
    fluency_model: str | None = None
    bertscore_model: str = "FacebookAI/roberta-large"
    bertscore_layer: int = 17
    retrieval_model: str = "laion/CLIP-ViT-B-32-laion2B-s34B-b79K"
    objects: str = AUTO
    imagenet_nouns: bool = False

    @property
    def naming_vocabulary(self) -> frozenset[str] | None:
        """The nouns that can be true names, or None for all nouns."""
        return load_imagenet_nouns() if self.imagenet_nouns else None

    @property
    def custom_settings(self) -> dict[str, Any]:
        """The entries of `custom` that are not null."""
        return {str(name): value for name, value in self.custom.items() if value is not None}

    @property
    def all_names(self) -> list[str]:
        """`names`, and then the custom metrics that it does not list."""
        return list(dict.fromkeys([*self.names, *self.custom_settings]))

    def select_names(self, requirement: Requirement) -> list[str]:
        """Return the entries of `names` that have `requirement`."""
        return [name for name in self.names if requirement in get_requirements(name)]

    def check_names(self) -> None:
        """Raise StylecapError if a metric is unknown or `backend` cannot run. Downloads nothing."""
        for name in self.names:
            check_choice("score", name, (*BUILTIN_METRIC_NAMES, *self.custom_settings))
        text_names = [name for name in self.names if name in (*METRIC_NAMES, *SOURCE_METRIC_NAMES)]
        check_available(text_names, self.backend)

    def check_available_metrics(self) -> None:
        """Validate `names` and `backend`, and download the models that the metrics need."""
        self.check_names()
        if _SPACY_METRIC_NAMES.intersection(self.names):
            get_pipeline_dir()
        for name in self.names:
            if name in SCORERS and (fetch_model := SCORERS[name].fetch_model):
                fetch_model(self)

    def list_judge_models(self, task: str | None = None) -> list[str]:
        """Return the transformers models that `names` run, for a model with this `task_name`."""
        names = set(self.names)
        models = []
        if names & {"meaning", "style_joint"}:
            models.append(self.meaning_model)
        if names & {"fluency", "style_joint"}:
            models.append(fetch_fluency_model(self.fluency_model))
        if "bertscore" in names:
            models.append(self.bertscore_model)
        if "recall1" in names or ("recall5" in names and get_requirements("recall5", task)):
            models.append(self.retrieval_model)
        return models

    def hash_inputs(self, examples: Sequence[Example]) -> list[str]:
        """Hash the files and models that the metrics read to score `examples`, for a cache key."""
        paths = []
        if self.select_names(Requirement.OBJECTS):
            paths += find_instance_files(self.objects, examples)
        models = self.list_judge_models()
        if self.fluency_model and Path(self.fluency_model).is_file():
            paths.append(Path(self.fluency_model))
        return [*hash_files(paths), *(get_snapshot(model).revision for model in models)]

    def load_word_alignments(self, corpus: Corpus) -> list[AlignedPair]:
        """Read the `word_alignments` file, or for `auto` align a sample of validation pairs."""
        if not self.word_alignments:
            return []
        if self.word_alignments != AUTO:
            return read_word_alignments(Path(self.word_alignments))
        return [
            align_words(
                to_model_tokens(example.source, example.language),
                to_model_tokens(example.references[0], example.language),
            )
            for example in sample_by_id(corpus.captions.val, _ALIGNMENT_SAMPLE_SIZE)
            if example.source
        ]

    def check_data(self, corpus: Corpus, split: str, checks_sources: bool = True) -> None:
        """Raise StylecapError if `split` of `corpus` lacks an input that a metric requires.

        Args:
            corpus: The run's data.
            split: The split that will be scored.
            checks_sources: False for a monitor, since a stage's task may create its own sources.
        """
        examples = corpus.captions[split]
        if not any(example.references for example in examples):
            # A test server's split is decoded, and not scored.
            return
        self._check_style_data(corpus)
        if checks_sources:
            self._check_example_fields(examples)
        self.load_word_alignments(corpus)
        english_only = self.select_names(Requirement.ENGLISH)
        if english_only and all(example.language != "en" for example in examples):
            raise StylecapError(f"{english_only[0]} supports only English. Use bleu and chrf.")
        if len(corpus.styles) > 1:
            # The detail tables of a run with styles list lemmas.
            get_pipeline_dir()
        if self.select_names(Requirement.OBJECTS):
            load_objects(self.objects, examples)
        if {"cider", "self_cider"}.intersection(self.names):
            for style_examples in group_by_style(examples).values():
                check_enough_items([example.references for example in style_examples])
        # Precomputed features may come without the image files that a scorer encodes.
        if (names := self.select_names(Requirement.IMAGES)) and not all(
            example.image and example.image.is_file() for example in examples
        ):
            raise StylecapError(
                f"The metrics {', '.join(names)} need an image file for each example. Remove them "
                "from metrics.names."
            )

    def _check_style_data(self, corpus: Corpus) -> None:
        if (names := self.select_names(Requirement.STYLE)) and len(corpus.styles) < 2:
            raise StylecapError(f"{names[0]} needs a style. Add one: +styles.romance=BOOKS_DIR")
        if (names := self.select_names(Requirement.BOOKS)) and len(corpus.books) < 2:
            raise StylecapError(
                f"{names[0]} needs the books of two styles, each as the other's negatives. Add "
                "them: +styles.romance=BOOKS_DIR +styles.detective=BOOKS_DIR"
            )
        if "sen" in self.names and not get_sentiment_pairs(corpus.captions):
            raise StylecapError(
                "sen needs adjective-noun pairs. Use data=senticap, or remove it from "
                "metrics.names."
            )

    def _check_example_fields(self, examples: Sequence[Example]) -> None:
        single_reference_ids = [example.id for example in examples if len(example.references) < 2]
        if self.leave_one_out and single_reference_ids:
            raise StylecapError(
                f"{single_reference_ids[0]} has one reference, so none can be held out. Add "
                "references, or set metrics.leave_one_out=false."
            )
        if self.shuffle_photos and not any(example.image for example in examples):
            raise StylecapError(
                "metrics.shuffle_photos needs images, which this dataset lacks. Set "
                "data.with_photos=true."
            )
        source_metrics = self.select_names(Requirement.SOURCES)
        if source_metrics and not all(example.source for example in examples):
            raise StylecapError(
                f"{source_metrics[0]} needs sources, which this dataset lacks. Remove it from "
                "metrics.names."
            )
