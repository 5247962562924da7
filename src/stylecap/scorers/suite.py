"""Compute the configured metrics, for validation, runs and files, and a run's detail tables."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

from stylecap.data.example import FACTUAL, group_by_style
from stylecap.errors import StylecapError
from stylecap.metrics.score import Score
from stylecap.metrics.scoring import compute_scores
from stylecap.scorers.config import MetricsConfig
from stylecap.scorers.inputs import MetricInputs
from stylecap.scorers.registry import (
    NAMING_METRIC_NAMES,
    NAMING_TASK,
    SCORERS,
    Requirement,
    Scorer,
    get_requirements,
)

# Lazy, because scoring a file needs none of these.
lazy from stylecap.data.corpus import Corpus
lazy from stylecap.data.sentiment import get_sentiment_pairs
lazy from stylecap.data.tasks import build_term_extractor, pretokenize_captions
lazy from stylecap.metrics.content.detection import build_detector_tables
lazy from stylecap.metrics.content.naming import compute_naming_curves
lazy from stylecap.metrics.content.sentiment import group_adjectives_by_noun
lazy from stylecap.metrics.rewriting.translation import select_oracle_candidates
lazy from stylecap.metrics.style import (
    count_parts_of_speech,
    find_frequent_lemmas,
    find_frequent_words,
    summarize_lengths,
)
lazy from stylecap.scorers.classifier import StyleClassifier
lazy from stylecap.scorers.style_judge import StyleJudge
lazy from stylecap.text.terms.extraction import TermExtractor, TermRules

if TYPE_CHECKING:
    import torch


class MetricSuite:
    """Computes metrics from `MetricInputs`, and caches the scorers that it fits.

    Args:
        config: The metrics and their options.
        corpus: The data on which scorers are fitted, if any.
        term_rules: The run's term extraction rules. By default the thesis's.
        factual_outputs: The model's outputs in the factual style, if any.
        custom_scorers: The instantiated entries of `config.custom`.
        device: Where pretrained scorers run. By default the first accelerator, or else the CPU.
        task: The scored model's `task_name`.
    """

    def __init__(
        self,
        config: MetricsConfig,
        corpus: Corpus | None = None,
        term_rules: TermRules | None = None,
        factual_outputs: Sequence[str] = (),
        *,
        custom_scorers: Mapping[str, Scorer] | None = None,
        device: torch.device | None = None,
        task: str = "captioning",
    ) -> None:
        self.config = config
        self.term_rules = term_rules
        self.factual_outputs = factual_outputs
        self.custom_scorers = custom_scorers or {}
        self.device = device
        self.task = task
        self._corpus = corpus
        self._fitted_scorers: dict[object, object] = {}

    @property
    def corpus(self) -> Corpus:
        """The data on which scorers are fitted. `find_missing_input` reports its absence."""
        assert self._corpus is not None
        return self._corpus

    def find_missing_input(self, name: str, inputs: MetricInputs) -> str | None:
        """Return why the metric `name` cannot score `inputs`, with the remedy, or else None."""
        requirements = get_requirements(name, self.task)
        if Requirement.CORPUS in requirements and not (
            self._corpus and self._corpus.captions.train
        ):
            return f"{name} is fitted on a run's training data. Score a run with run=RUN_DIR."
        if Requirement.ENGLISH in requirements and inputs.examples[0].language != "en":
            return f"{name} supports only English. Use bleu and chrf."
        if Requirement.IMAGES in requirements and len(inputs.image_paths) < len(inputs.texts):
            return f"{name} needs the image files. Give photos=IMAGE_DIR."
        if (Requirement.SOURCES in requirements and inputs.sources is None) or (
            Requirement.FACTUAL_TEXTS in requirements and inputs.rewritten_texts is None
        ):
            return f"{name} requires source texts. Give sources=."
        if Requirement.N_BEST in requirements and max(map(len, inputs.candidates), default=0) < 2:
            return f"{name} scores n-best lists. Give several outputs for each item."
        if Requirement.BOOKS in requirements:
            books = self._corpus.books if self._corpus else {}
            if len(books) < 2 or inputs.style_name not in books:
                return (
                    f"{name} needs the books of the scored style ({inputs.style_name}) and of "
                    "another. Give styles.NAME=BOOKS_DIR for each."
                )
        return None

    def compute_scores(self, inputs: MetricInputs) -> dict[str, Score]:
        """Return the configured scores of a run, in order, without those that do not apply."""
        config = self.config
        names = [name for name in config.all_names if not self.find_missing_input(name, inputs)]
        moses = inputs.examples[0].language if config.moses else None
        signature_suffix = "|photos:shuffled" if config.shuffle_photos else ""
        if config.oracle:
            oracle_texts = select_oracle_candidates(inputs.candidates, inputs.references, moses)
            inputs = inputs._replace(texts=oracle_texts)
            signature_suffix += f"|oracle:{max(map(len, inputs.candidates))}"
        return {
            name: replace(score, signature=score.signature + signature_suffix)
            for name, score in self.compute_named_scores(names, inputs, moses).items()
        }

    def compute_named_scores(
        self,
        names: Sequence[str],
        inputs: MetricInputs,
        moses: str | None = None,
        tokenize: str | None = None,
    ) -> dict[str, Score]:
        """Return the scores `names`, in order. `moses` and `tokenize` are as in `stylecap.score`.

        Raises:
            StylecapError: A metric lacks an input.
        """
        for name in names:
            if problem := self.find_missing_input(name, inputs):
                raise StylecapError(problem)
        scorers = {**SCORERS, **self.custom_scorers}
        text_names = [name for name in names if name not in scorers]
        options = self.config.backend, inputs.sources, moses, tokenize
        scores = compute_scores(inputs.texts, inputs.references, text_names, *options)
        for name in names:
            if name not in scores:
                result = scorers[name].compute_score(self, inputs)
                scores |= result if isinstance(result, dict) else {name: result}
        return {name: scores[name] for name in names}

    def describe_custom_metrics(self) -> dict[str, dict[str, int]]:
        """Return the `directions` field of a summary, which only a user's metrics need."""
        directions = {name: scorer.direction for name, scorer in self.custom_scorers.items()}
        return {"directions": directions} if directions else {}

    def compute_details(
        self, inputs: MetricInputs, detected: Sequence[Mapping[str, str]] = ()
    ) -> dict[str, Mapping[str, float | str]]:
        """Return the report's non-empty detail tables, by title.

        Args:
            inputs: The outputs to describe. spaCy parses them only if the corpus has styles.
            detected: For each example, the word detector's top word in each word group.
        """
        texts = inputs.texts
        tables: dict[str, Mapping[str, float | str]] = {"Length": summarize_lengths(texts)}
        if len(self.corpus.styles) > 1:
            tables["Parts of speech a caption"] = count_parts_of_speech(texts)
            frequencies = find_frequent_lemmas(texts)
        else:
            frequencies = {"words": find_frequent_words(texts)}
        tables |= {f"Commonest {category}, %": rows for category, rows in frequencies.items()}
        tables["Each noun's adjectives"] = group_adjectives_by_noun(
            texts, self.get_sentiment_pairs(inputs.style)
        )
        naming_names = set(NAMING_METRIC_NAMES) - (
            set() if self.task == NAMING_TASK else {"recall5"}
        )
        if naming_names.intersection(self.config.names):
            tables |= compute_naming_curves(texts, inputs.references, self.config.naming_vocabulary)
        tables |= build_detector_tables(detected, inputs.references)
        return {title: rows for title, rows in tables.items() if rows}

    def get_sentiment_pairs(self, style: str) -> Set[str]:
        """Return the adjective-noun pairs of `style`, or of all styles if it has none."""
        pairs = get_sentiment_pairs(self.corpus.captions)
        return pairs[style] if style in pairs else set().union(*pairs.values())

    def get_or_fit[Fitted](self, fit: Callable[[list[str]], Fitted], style: str) -> Fitted:
        """Return the cached `fit(sentences)` for `style`, or for all styles if it has no text."""
        sentences = self._sentences_by_style
        styles = (style,) if style in sentences else tuple(sorted(sentences))
        if (fit, styles) not in self._fitted_scorers:
            training_texts = [text for name in styles for text in sentences[name]]
            self._fitted_scorers[fit, styles] = fit(training_texts)
        return cast(Fitted, self._fitted_scorers[fit, styles])

    @cached_property
    def _sentences_by_style(self) -> dict[str, list[str]]:
        """The held-out split of books. Paired styles use train: their other splits are small."""
        paired_sentences = {
            style: pretokenize_captions(examples)
            for style, examples in group_by_style(self.corpus.captions.train).items()
            if style != FACTUAL
        }
        return paired_sentences | {
            style: book.held_out for style, book in self.corpus.books.items()
        }

    def fit_classifier(self, styled: list[str]) -> StyleClassifier:
        """Fit a classifier of `styled` sentences against the corpus's factual captions."""
        examples = self.corpus.factual["train" if self.corpus.paired_styles else "val"]
        factual_captions = [text for example in examples for text in example.references]
        return StyleClassifier(styled, factual_captions)

    @cached_property
    def style_judge(self) -> StyleJudge:
        """The style factor of `style_joint`, fitted on the held-out sentences of all books."""
        return StyleJudge({style: book.held_out for style, book in self.corpus.books.items()})

    @cached_property
    def term_extractor(self) -> TermExtractor:
        """The thesis's full term space, whatever `terms.form` is, so that runs are comparable."""
        min_frame_share = (self.term_rules or TermRules()).min_frame_share
        rules = replace(TermRules(), min_frame_share=min_frame_share)
        return build_term_extractor(self.corpus, rules)
