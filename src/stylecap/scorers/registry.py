"""The table of metrics: how each is computed, what it requires, and its direction."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from stylecap.metrics.score import Score
from stylecap.metrics.scoring import METRIC_NAMES, SOURCE_METRIC_NAMES
from stylecap.scorers.inputs import MetricInputs

# Lazy, so that scoring a file imports only the metrics that it computes.
lazy from stylecap.hub import get_snapshot
lazy from stylecap.metrics import diversity, style
lazy from stylecap.metrics.content.chair import compute_chair_scores
lazy from stylecap.metrics.content.naming import compute_naming_scores
lazy from stylecap.metrics.content.sentiment import score_sentiment_pairs
lazy from stylecap.metrics.content.terms import compute_term_scores
lazy from stylecap.scorers.clip_score import clip_scores
lazy from stylecap.scorers.coco_objects import load_objects
lazy from stylecap.scorers.kneser_ney import KneserNey
lazy from stylecap.scorers.language_model import LanguageModel
lazy from stylecap.scorers.pretrained.bertscore import check_layer, score_bertscore
lazy from stylecap.scorers.pretrained.fluency import fetch_fluency_model, score_fluency
lazy from stylecap.scorers.pretrained.meaning import score_meaning
lazy from stylecap.scorers.pretrained.retrieval import score_retrieval
lazy from stylecap.text.tagging.pipelines import get_pipeline_dir

if TYPE_CHECKING:
    from stylecap.scorers.config import MetricsConfig
    from stylecap.scorers.suite import MetricSuite

NAMING_TASK = "naming"
NAMING_METRIC_NAMES = ("precision5", "recall5", "average_precision", "oracle_recall")
# The directions of the metrics of `metrics.scoring` for which higher is not better.
_TEXT_METRIC_DIRECTIONS = {
    **dict.fromkeys(["ter", "invented", "lost"], -1),
    **dict.fromkeys(["words", "edit_distance", "flesch", "fkgl"], 0),
}


class Requirement(Enum):
    """What a metric needs besides the outputs and their references."""

    CORPUS = auto()  # a run's training data
    STYLE = auto()  # a style other than factual
    BOOKS = auto()  # the books of the scored style, and of another
    ENGLISH = auto()
    IMAGES = auto()
    SOURCES = auto()
    FACTUAL_TEXTS = auto()  # sources, or a run's factual outputs
    N_BEST = auto()
    OBJECTS = auto()  # COCO's instance annotations


@dataclass(frozen=True)
class Scorer:
    """A metric that is not computed by `metrics.scoring`.

    Attributes:
        compute_score: Returns the score, or by name several scores that share a computation.
        direction: 1 if a higher score is better, -1 if a lower one is, and 0 if neither is.
        requirements: The inputs that it needs.
        fetch_model: Downloads the pretrained models that it needs, before training.
    """

    compute_score: Callable[[MetricSuite, MetricInputs], Score | dict[str, Score]]
    direction: int = 1
    requirements: Set[Requirement] = frozenset()
    fetch_model: Callable[[MetricsConfig], object] | None = None


def get_requirements(name: str, task: str | None = None) -> Set[Requirement]:
    """Return what the metric `name` needs, for a model whose `task_name` may not be known yet."""
    if name == "recall5" and task not in (None, NAMING_TASK):
        name = "recall1"
    if name in SCORERS:
        return SCORERS[name].requirements
    if name in SOURCE_METRIC_NAMES:
        return {Requirement.SOURCES}
    is_english_only = name in ("meteor", "spice", "spice_dep", "flesch", "fkgl")
    return {Requirement.ENGLISH} if is_english_only else set()


def get_direction(name: str, custom_scorers: Mapping[str, Scorer] | None = None) -> int:
    """Return 1 if a higher score is better, -1 if a lower one is, and 0 if neither or unknown."""
    if scorer := (custom_scorers or {}).get(name) or SCORERS.get(name):
        return scorer.direction
    return _TEXT_METRIC_DIRECTIONS.get(name, 1) if name in BUILTIN_METRIC_NAMES else 0


def _fetch_spacy(_: MetricsConfig) -> object:
    return get_pipeline_dir()


def _fetch_meaning(config: MetricsConfig) -> object:
    return get_snapshot(config.meaning_model)


def _fetch_fluency(config: MetricsConfig) -> object:
    return fetch_fluency_model(config.fluency_model)


def _fetch_style_joint(config: MetricsConfig) -> object:
    return _fetch_meaning(config), _fetch_fluency(config)


def _fetch_bertscore(config: MetricsConfig) -> None:
    check_layer(config.bertscore_model, config.bertscore_layer)


def _fetch_retrieval(config: MetricsConfig) -> object:
    return get_snapshot(config.retrieval_model)


def _fit_gru(sentences: list[str]) -> LanguageModel:
    from stylecap.scorers.gru import GruLanguageModel

    return GruLanguageModel(sentences)


def _fetch_clip(_: MetricsConfig) -> str:
    from stylecap.vision.clip import fetch_clip_weights

    return fetch_clip_weights()


def _score_classifier(suite: MetricSuite, inputs: MetricInputs) -> Score:
    return suite.get_or_fit(suite.fit_classifier, inputs.style).score(inputs.texts)


def _score_kneser_ney(suite: MetricSuite, inputs: MetricInputs) -> Score:
    return suite.get_or_fit(KneserNey, inputs.style).score(inputs.texts)


def _score_gru(suite: MetricSuite, inputs: MetricInputs) -> Score:
    return suite.get_or_fit(_fit_gru, inputs.style).score(inputs.texts)


def _score_sentiment(suite: MetricSuite, inputs: MetricInputs) -> Score:
    return score_sentiment_pairs(inputs.texts, suite.get_sentiment_pairs(inputs.style))


def _score_clip(suite: MetricSuite, inputs: MetricInputs) -> dict[str, Score]:
    references = inputs.references if "refclipscore" in suite.config.names else None
    return clip_scores(inputs.texts, inputs.image_paths, references, suite.device)


def _score_terms(suite: MetricSuite, inputs: MetricInputs) -> dict[str, Score]:
    return compute_term_scores(inputs.texts, inputs.references, suite.term_extractor)


def _score_naming(suite: MetricSuite, inputs: MetricInputs) -> dict[str, Score]:
    scores = compute_naming_scores(inputs.texts, inputs.references, suite.config.naming_vocabulary)
    if suite.task != NAMING_TASK:
        del scores["recall5"]
    return scores


def _score_retrieval(suite: MetricSuite, inputs: MetricInputs) -> dict[str, Score]:
    model = suite.config.retrieval_model
    scores = score_retrieval(inputs.texts, inputs.image_paths, model, suite.device)
    if suite.task == NAMING_TASK:
        del scores["recall5"]
    return scores


def _score_recall5(suite: MetricSuite, inputs: MetricInputs) -> dict[str, Score]:
    return (_score_naming if suite.task == NAMING_TASK else _score_retrieval)(suite, inputs)


def _score_meaning(suite: MetricSuite, inputs: MetricInputs) -> Score:
    model = suite.config.meaning_model
    return score_meaning(inputs.texts, inputs.rewritten_texts or (), model, suite.device)


def _score_fluency(suite: MetricSuite, inputs: MetricInputs) -> Score:
    return score_fluency(inputs.texts, suite.config.fluency_model, suite.device)


def _score_style_joint(suite: MetricSuite, inputs: MetricInputs) -> Score:
    factors = [
        suite.style_judge.score(inputs.texts, inputs.rewritten_texts or (), inputs.style_name),
        _score_meaning(suite, inputs),
        _score_fluency(suite, inputs),
    ]
    signature = "|".join(["style_joint", *(factor.signature for factor in factors)])
    values = np.prod([factor.per_item / 100 for factor in factors], axis=0)
    return Score.from_item_values(signature, 100 * values)


def _score_bertscore(suite: MetricSuite, inputs: MetricInputs) -> Score:
    settings = suite.config.bertscore_model, suite.config.bertscore_layer
    return score_bertscore(inputs.texts, inputs.references, *settings, suite.device)


def _score_chair(suite: MetricSuite, inputs: MetricInputs) -> dict[str, Score]:
    objects = load_objects(suite.config.objects, inputs.examples)
    return compute_chair_scores(inputs.texts, inputs.references, objects)


def _score_distinct_ngrams(order: int, _: MetricSuite, inputs: MetricInputs) -> Score:
    return diversity.score_distinct_ngrams(inputs.candidates, order)


def _score_mutual_bleu(_: MetricSuite, inputs: MetricInputs) -> Score:
    return diversity.score_mutual_bleu(inputs.candidates)


def _score_self_cider(_: MetricSuite, inputs: MetricInputs) -> Score:
    return diversity.score_self_cider(inputs.candidates, inputs.references)


def _score_novel(suite: MetricSuite, inputs: MetricInputs) -> Score:
    captions = [text for example in suite.corpus.captions.train for text in example.references]
    sentences = [text for book in suite.corpus.books.values() for text in book.train]
    return style.score_novel(inputs.texts, captions + sentences)


def _score_stock_phrase(suite: MetricSuite, inputs: MetricInputs) -> Score:
    return style.score_stock_phrase(inputs.texts, suite.factual_outputs or inputs.sources or ())


def _score_tense(tense: str, _: MetricSuite, inputs: MetricInputs) -> Score:
    return style.tense(inputs.texts, tense)


def _score_verbs(_: MetricSuite, inputs: MetricInputs) -> Score:
    return style.score_verb_count(inputs.texts)


_FITTED = {Requirement.CORPUS}
_FITTED_ON_STYLE = {Requirement.CORPUS, Requirement.STYLE}
_REWRITING = {Requirement.FACTUAL_TEXTS, Requirement.ENGLISH}
_IMAGE_AND_TEXT = {Requirement.IMAGES, Requirement.ENGLISH}

SCORERS = {
    "clf": Scorer(_score_classifier, 1, _FITTED_ON_STYLE),
    "lm": Scorer(_score_kneser_ney, -1, _FITTED_ON_STYLE),
    "grulm": Scorer(_score_gru, -1, _FITTED_ON_STYLE),
    "sen": Scorer(_score_sentiment, 1, _FITTED),
    "clipscore": Scorer(_score_clip, 1, _IMAGE_AND_TEXT, _fetch_clip),
    "refclipscore": Scorer(_score_clip, 1, _IMAGE_AND_TEXT, _fetch_clip),
    "term_precision": Scorer(_score_terms, 1, _FITTED, _fetch_spacy),
    "term_recall": Scorer(_score_terms, 1, _FITTED, _fetch_spacy),
    "precision5": Scorer(_score_naming, fetch_model=_fetch_spacy),
    "average_precision": Scorer(_score_naming, fetch_model=_fetch_spacy),
    "oracle_recall": Scorer(_score_naming, fetch_model=_fetch_spacy),
    "recall1": Scorer(_score_retrieval, 1, _IMAGE_AND_TEXT, _fetch_retrieval),
    # A naming score or a retrieval score, by task. See `get_requirements`.
    "recall5": Scorer(_score_recall5),
    "meaning": Scorer(_score_meaning, 1, _REWRITING, _fetch_meaning),
    "fluency": Scorer(_score_fluency, 1, {Requirement.ENGLISH}, _fetch_fluency),
    "style_joint": Scorer(
        _score_style_joint, 1, {*_REWRITING, Requirement.BOOKS}, _fetch_style_joint
    ),
    "bertscore": Scorer(_score_bertscore, fetch_model=_fetch_bertscore),
    "chair_s": Scorer(_score_chair, -1, {Requirement.OBJECTS, Requirement.ENGLISH}),
    "chair_i": Scorer(_score_chair, -1, {Requirement.OBJECTS, Requirement.ENGLISH}),
    "div1": Scorer(partial(_score_distinct_ngrams, 1), 1, {Requirement.N_BEST}),
    "div2": Scorer(partial(_score_distinct_ngrams, 2), 1, {Requirement.N_BEST}),
    "mbleu": Scorer(_score_mutual_bleu, -1, {Requirement.N_BEST}),
    "self_cider": Scorer(_score_self_cider, 1, {Requirement.N_BEST}),
    "unique": Scorer(lambda _, inputs: style.score_unique(inputs.texts)),
    "novel": Scorer(_score_novel, 1, _FITTED),
    "stock_phrase": Scorer(_score_stock_phrase, -1),
    "past": Scorer(partial(_score_tense, "past"), 0, fetch_model=_fetch_spacy),
    "present": Scorer(partial(_score_tense, "present"), 0, fetch_model=_fetch_spacy),
    "first_person": Scorer(lambda _, inputs: style.score_first_person(inputs.texts), 0),
    "verbs": Scorer(_score_verbs, 0, fetch_model=_fetch_spacy),
}
BUILTIN_METRIC_NAMES = (*METRIC_NAMES, *SOURCE_METRIC_NAMES, *SCORERS)
