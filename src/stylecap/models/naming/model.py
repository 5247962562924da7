"""Predicts the names that people would use for the objects in an image (Mathews §3.4).

A concept is a WordNet synset with a detector. Its trace is the list of its candidate names: its
own lemmas and those of its hypernyms. A concept is described if a caption uses one of them.
"""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Annotated, Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.constraints import (
    Choice,
    PositiveInt,
    validate_arguments,
)
from stylecap.data.batch import Batch, Schema, pad_sequences
from stylecap.data.datamodule import TaskDataModule
from stylecap.data.example import sample_by_id
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.models.base import Model
from stylecap.models.naming.concept_detectors import ConceptDetectors
from stylecap.models.naming.layers import CaptionCbow, PairwiseRanker
from stylecap.models.naming.tasks import (
    COMMON_NAME_FRACTION,
    CONCEPTS_KEY,
    NOUNS_KEY,
    TRACES_KEY,
    NamingTask,
)
from stylecap.models.protocols import ExportTable, ScoredText
from stylecap.nn.dropout import Dropout
from stylecap.nn.words import MASKED_LOGIT

_METHODS = ("ngram", "direct", "direct_candidates", "frequent", "described", "visual", "ranked")
_FEATURE_GROUP_SIZES = {"scores": 3, "aux": 5, "knn": 1, "word2vec": 4}
_NON_ARCHITECTURE_SETTINGS = ("method", "groups", "neighbours", "trains_ranker", "balance_nouns")
_MAX_CONCEPTS = 20
_MIN_PRIOR = 1e-4
_RANKED_NAMES_PER_CONCEPT = 3
_MAX_NEIGHBOUR_INDEX_SIZE = 50_000
_CBOW_EMBEDDING_SIZE = 100
_CBOW_CONTEXT_SIZE = 6
_VALIDATION_BATCH_SIZE = 256
# Subtracted from a name's log frequency for each hypernym level (Ordonez et al. 2013).
_HYPERNYM_PENALTY = 1.0


class _ClassifierOutput(NamedTuple):
    features: Tensor  # standardized, [batch, width]
    concept_probs: Tensor  # [batch, concepts], 0 below the detection threshold
    described_logits: Tensor  # [batch, concepts]
    name_log_probs: Tensor  # [batch, concepts, trace length]
    noun_logits: Tensor  # [batch, nouns], predicted directly from the image


class _Candidates(NamedTuple):
    """Candidate names. Each field is [batch, candidates]."""

    noun_ids: Tensor
    mask: Tensor  # False for padding and for undetected concepts
    concept_ids: Tensor
    trace_positions: Tensor
    described_probs: Tensor


class ObjectNamingModel(Model):
    """Concept detectors, a name classifier for each concept, and a ranker over their outputs.

    One stage trains the classifiers. A second stage starts from it and trains the ranker.

    Args:
        schema: The shape of the frozen image features, and in its metadata the nouns and concepts.
        method: How names are selected and ordered. "ranked" uses the ranker, and the other values
            of `_METHODS` are baselines. "direct_candidates" orders the ranker's candidates by the
            direct-to-noun classifiers.
        groups: The ranker's feature groups. The features of other groups are zero.
        neighbours: The number of nearest training images for the "knn" feature.
        trains_ranker: Whether the loss trains the ranker instead of the classifiers.
        dropout: The dropout rate of image features.
        balance_nouns: Whether each direct-to-noun classifier weights its positive and negative
            images equally (§3.4.2.3).
    """

    model_type: ClassVar[str] = "namer"
    traces: Tensor  # [concepts, trace length]: noun IDs, padded with -1
    # See `NamingTask` for these five.
    detector_parameters: Tensor
    detection_settings: Tensor
    concept_statistics: Tensor
    name_statistics: Tensor
    noun_frequencies: Tensor
    feature_statistics: Tensor  # [2, width]: the mean and standard deviation of the features
    neighbour_features: Tensor  # [training images, width], L2-normalized
    neighbour_nouns: Tensor  # [training images, nouns]: noun IDs plus 1, padded with 0
    accuracies: Tensor  # [4, concepts]; see `_compute_accuracies`

    @validate_arguments("model")
    def __init__(
        self,
        schema: Schema,
        method: Annotated[str, Choice(*_METHODS)],
        groups: list[Annotated[str, Choice(*_FEATURE_GROUP_SIZES)]],
        neighbours: PositiveInt,
        trains_ranker: bool,
        dropout: float,
        balance_nouns: bool = False,
    ) -> None:
        super().__init__(schema)
        if not schema.feature_shape:
            raise self.build_input_error("frozen image features")
        self.method, self.feature_groups = method, groups
        self.neighbour_count, self.trains_ranker = neighbours, trains_ranker
        self.balance_nouns = balance_nouns

        # The placeholder allows construction without a naming task, which training rejects.
        self.nouns = schema.metadata.get(NOUNS_KEY, ["thing"])
        self._noun_ids = {noun: noun_id for noun_id, noun in enumerate(self.nouns)}
        trace_texts = schema.metadata.get(TRACES_KEY, ["thing"])
        traces = pad_sequences([self._encode_nouns(text) for text in trace_texts]) - 1
        self.register_buffer("traces", traces, persistent=False)
        self.register_dynamic_buffers(
            *("detector_parameters", "detection_settings", "concept_statistics"),
            *("name_statistics", "noun_frequencies", "feature_statistics"),
            *("neighbour_features", "neighbour_nouns", "accuracies"),
        )

        # One linear layer holds the is-described, name and direct-to-noun classifiers.
        self._output_sizes = [len(traces), int((traces >= 0).sum()), len(self.nouns)]
        self.weight = nn.Parameter(torch.zeros(sum(self._output_sizes), schema.feature_shape[1]))
        self.bias = nn.Parameter(torch.zeros(sum(self._output_sizes)))
        self.cbow = CaptionCbow(len(self.nouns), _CBOW_EMBEDDING_SIZE, _CBOW_CONTEXT_SIZE)
        self.ranker = PairwiseRanker(1 + sum(_FEATURE_GROUP_SIZES.values()))
        self.dropout = Dropout(dropout)

    @property
    def task_name(self) -> str:
        return "naming"

    @property
    def architecture_settings(self) -> dict[str, Any]:
        settings = super().architecture_settings
        return {key: settings[key] for key in settings if key not in _NON_ARCHITECTURE_SETTINGS}

    def merge_metadata(self, new_metadata: Mapping[str, Any]) -> dict[str, Any]:
        """Preserve the trained nouns, traces and concepts, which index the weights."""
        metadata = self.schema.metadata
        keys = [key for key in (NOUNS_KEY, TRACES_KEY, CONCEPTS_KEY) if key in metadata]
        return super().merge_metadata(new_metadata) | {key: metadata[key] for key in keys}

    def format_output(self, text: str) -> str:
        return text

    def prepare_from_data(self, data: TaskDataModule) -> None:
        task = data.task
        if not isinstance(task, NamingTask):
            raise self.build_input_error("concept detectors")
        self.detector_parameters = torch.from_numpy(task.detector_parameters)
        self.detection_settings = torch.from_numpy(task.detection_settings)
        self.concept_statistics = torch.from_numpy(task.concept_statistics)
        self.name_statistics = torch.from_numpy(task.name_statistics)
        self.noun_frequencies = torch.from_numpy(task.noun_frequencies)

        examples = sample_by_id(task.train, _MAX_NEIGHBOUR_INDEX_SIZE)
        features = torch.cat([batch.pooled_features for batch in data.iter_input_batches(examples)])
        std = features.std(0, correction=0)
        self.feature_statistics = torch.stack(
            [features.mean(0), std.clamp(min=0.1 * std.mean() + 1e-6)]
        )
        self.neighbour_features = F.normalize(self._standardize_features(features)).half()
        noun_ids = [sorted({*self._encode_nouns(example.references[0]), 0}) for example in examples]
        self.neighbour_nouns = pad_sequences(noun_ids).int()

        # Initialize each classifier to its frequency baseline.
        _, detected_counts, described_counts = self.concept_statistics.T
        described_prior = ((described_counts + 1) / (detected_counts + 2)).logit()
        name_prior = (self.name_statistics[:, 0] + 0.1).log()
        noun_prior = self.noun_frequencies.logit(_MIN_PRIOR)
        self.bias.data = torch.cat([described_prior, name_prior, noun_prior])

    def init_from_trained(self, data: TaskDataModule, trained: Model) -> None:
        self.ranker = PairwiseRanker(len(self.ranker.linear_weight))
        self.accuracies = self._compute_accuracies(data)

    def loss(self, batch: Batch) -> Tensor:
        noun_counts = self._count_nouns(batch.target_texts)
        if self.trains_ranker:
            return self._compute_ranker_loss(batch, noun_counts)
        output = self._run_classifiers(batch, use_dropout=True)
        name_counts = self._gather_by_trace(noun_counts)
        is_detected = output.concept_probs > 0
        noun_labels = (noun_counts > 0).float()
        described_labels = (name_counts.sum(2) > 0).float()
        described_loss = F.binary_cross_entropy_with_logits(
            output.described_logits, described_labels, is_detected.float(), reduction="sum"
        )
        name_targets = F.normalize(name_counts, p=1, dim=2)
        name_log_likelihood = (output.name_log_probs * name_targets)[is_detected].sum()
        noun_loss = self._compute_noun_loss(output.noun_logits, noun_labels)
        return described_loss - name_log_likelihood + noun_loss + self.cbow.loss(noun_labels)

    def generate_text(
        self, batch: Batch, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[ScoredText]]:
        """Return at most `max_length` comma-separated names for each image, best first."""
        scores, noun_ids = self._score_nouns(batch).sort(descending=True, stable=True)
        texts = []
        for item_ids, is_candidate in zip(noun_ids, scores.isfinite(), strict=True):
            top_ids = item_ids[is_candidate][: config.max_length].tolist()
            texts.append(", ".join(self.nouns[noun_id] for noun_id in top_ids))
        return [[(text, 0.0)] for text in texts]

    def export_tables(self) -> dict[str, ExportTable]:
        """List each concept's common names, and the accuracy of its classifier and its baseline."""
        metadata = self.schema.metadata
        name_counts = self._get_name_counts().tolist()
        rows = []
        for index, concept in enumerate(metadata[CONCEPTS_KEY]):
            counts = dict(
                zip(metadata[TRACES_KEY][index].split(), name_counts[index], strict=False)
            )
            min_count = COMMON_NAME_FRACTION * max(counts.values())
            names = sorted(counts, key=lambda name: -counts[name])
            common_names = ", ".join(name for name in names if counts[name] >= min_count)
            values: dict[str, float | None] = {
                "training_photos": int(self.concept_statistics[index, 2])
            }
            if len(self.accuracies):
                image_count, accuracy, baseline_accuracy, _ = self.accuracies[:, index].tolist()
                values["validation_photos"] = int(image_count)
                values["accuracy"] = 100 * accuracy if image_count else None
                values["accuracy_of_commonest"] = 100 * baseline_accuracy if image_count else None
            rows.append(([*concept.split(), common_names], values))
        return {"catalogue": ExportTable(["id", "synset", "names"], rows)}

    def _compute_noun_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Return the direct-to-noun loss. `logits` and `labels` are [batch, nouns]."""
        if not self.balance_nouns:
            return F.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
        # Weighting negatives by the prior odds equals down-sampling them, in expectation. The
        # balanced classifier is `logits` less the prior log-odds, so `logits` stay calibrated.
        prior_logits = self.noun_frequencies.logit(_MIN_PRIOR)
        weights = labels + (1 - labels) * prior_logits.exp()
        return F.binary_cross_entropy_with_logits(
            logits - prior_logits, labels, weights, reduction="sum"
        )

    def _compute_ranker_loss(self, batch: Batch, noun_counts: Tensor) -> Tensor:
        with torch.no_grad():
            output = self._run_classifiers(batch, use_dropout=False)
            candidates = self._select_candidates(output, for_ranker=True)
            features = self._compute_ranker_features(output, candidates)
        is_positive = noun_counts.gather(1, candidates.noun_ids) > 0
        mask = candidates.mask
        return len(noun_counts) * self.ranker.loss(features[mask], is_positive[mask])

    def _score_nouns(self, batch: Batch) -> Tensor:
        """Return scores [batch, nouns], with -inf for a noun that is not a candidate."""
        output = self._run_classifiers(batch, use_dropout=False)
        if self.method == "direct":
            return output.noun_logits
        if self.method == "ngram":
            return self._score_by_naturalness(output)
        for_ranker = self.method in ("ranked", "direct_candidates")
        candidates = self._select_candidates(output, for_ranker)
        if self.method == "direct_candidates":
            scores = output.noun_logits.gather(1, candidates.noun_ids)
        elif self.method == "frequent":
            scores = self.noun_frequencies[candidates.noun_ids]
        elif self.method == "ranked":
            features = self._compute_ranker_features(output, candidates)
            scores = self.ranker(features.flatten(0, 1)).view_as(candidates.noun_ids)
        else:
            scores = candidates.described_probs
        scores = scores.masked_fill(~candidates.mask, -torch.inf)
        noun_scores = torch.full_like(output.noun_logits, -torch.inf)
        return noun_scores.scatter_reduce(1, candidates.noun_ids, scores, "amax")

    def _score_by_naturalness(self, output: _ClassifierOutput) -> Tensor:
        """Score a noun by the total probability of the concepts whose most natural name it is."""
        _, levels, log_frequencies = self.name_statistics.T
        naturalness = self._pad_by_trace(log_frequencies - _HYPERNYM_PENALTY * levels, MASKED_LOGIT)
        noun_ids = self.traces.gather(1, naturalness.argmax(1, keepdim=True))[:, 0]
        totals = torch.zeros_like(output.noun_logits).index_add(1, noun_ids, output.concept_probs)
        return totals.log()

    def _select_candidates(self, output: _ClassifierOutput, for_ranker: bool) -> _Candidates:
        """Select each top concept's best name, and for the ranker also its runners-up."""
        top_probs, concept_ids = output.concept_probs.topk(min(_MAX_CONCEPTS, len(self.traces)))
        sort_keys = output.described_logits.gather(1, concept_ids).sigmoid() * (top_probs > 0)
        concept_ids = concept_ids.gather(1, sort_keys.argsort(descending=True, stable=True))
        rows = torch.arange(len(concept_ids), device=self.device)[:, None]

        if self.method in ("frequent", "described") and not for_ranker:
            name_scores = self._compute_name_priors()[concept_ids]
        else:
            name_scores = output.name_log_probs[rows, concept_ids]
        names_per_concept = min(
            _RANKED_NAMES_PER_CONCEPT if for_ranker else 1, self.traces.shape[1]
        )
        trace_positions = name_scores.topk(names_per_concept).indices.mT.flatten(1)
        concept_ids = concept_ids.repeat(1, names_per_concept)
        noun_ids = self.traces[concept_ids, trace_positions]
        return _Candidates(
            noun_ids=noun_ids.clamp(min=0),
            mask=(output.concept_probs[rows, concept_ids] > 0) & (noun_ids >= 0),
            concept_ids=concept_ids,
            trace_positions=trace_positions,
            described_probs=output.described_logits[rows, concept_ids].sigmoid(),
        )

    def _compute_ranker_features(
        self, output: _ClassifierOutput, candidates: _Candidates
    ) -> Tensor:
        """Return the features of §3.4.1.4, [batch, candidates, features]."""
        noun_ids, mask, concept_ids, trace_positions, described_probs = candidates
        rows = torch.arange(len(concept_ids), device=self.device)[:, None]
        feature_functions = {
            "scores": lambda: [
                described_probs,
                output.noun_logits.gather(1, noun_ids).sigmoid(),
                output.concept_probs[rows, concept_ids],
            ],
            "aux": lambda: [
                self._compute_name_priors()[concept_ids, trace_positions],
                self.noun_frequencies[noun_ids],
                *self.accuracies[[1, 3]][:, concept_ids],
                (self.traces >= 0).sum(1).float()[concept_ids],
            ],
            "knn": lambda: [self._compute_neighbour_scores(output.features).gather(1, noun_ids)],
            "word2vec": lambda: list(self.cbow.compute_features(noun_ids, mask).unbind(2)),
        }
        name_probs = output.name_log_probs[rows, concept_ids, trace_positions].exp()
        columns = [described_probs * name_probs]
        for group, size in _FEATURE_GROUP_SIZES.items():
            if group in self.feature_groups:
                columns += feature_functions[group]()
            else:
                columns += [torch.zeros_like(described_probs)] * size
        return torch.stack(columns, 2).float()

    def _run_classifiers(self, batch: Batch, use_dropout: bool) -> _ClassifierOutput:
        threshold, use_softmax = self.detection_settings.tolist()
        with torch.autocast(self.device.type, enabled=False):
            detectors = ConceptDetectors(
                [],
                self.detector_parameters[:, :-1],
                self.detector_parameters[:, -1],
                bool(use_softmax),
            )
            concept_probs = detectors(batch.pooled_features)[:, self.concept_statistics[:, 0]]
            features = self._standardize_features(batch.pooled_features)
            inputs = self.dropout(features) if use_dropout else features
            logits = F.linear(inputs, self.weight, self.bias)
        described_logits, name_logits, noun_logits = logits.split(self._output_sizes, 1)
        return _ClassifierOutput(
            features=features,
            concept_probs=concept_probs * (concept_probs > threshold),
            described_logits=described_logits,
            name_log_probs=self._pad_by_trace(name_logits, MASKED_LOGIT).log_softmax(2),
            noun_logits=noun_logits,
        )

    def _compute_neighbour_scores(self, features: Tensor) -> Tensor:
        """Return each noun's reciprocal TF-IDF rank in the nearest training images' captions."""
        cosines = F.normalize(features) @ self.neighbour_features.float().T
        neighbour_indices = cosines.topk(min(self.neighbour_count, cosines.shape[1])).indices
        counts = self._count_noun_ids(self.neighbour_nouns[neighbour_indices].flatten(1).long())
        order = (counts * -self.noun_frequencies.log()).argsort(descending=True, stable=True)
        return (counts > 0) / (1 + order.argsort())

    @torch.no_grad()
    def _compute_accuracies(self, data: TaskDataModule) -> Tensor:
        """Evaluate each concept's classifiers on the validation images in which it is detected.

        Returns:
            [4, concepts]: the number of images that describe the concept, and the accuracies of
            its name classifier, of its most frequent name and of its is-described classifier.
        """
        totals = torch.zeros(5, len(self.traces))
        baseline_positions = self._pad_by_trace(self.name_statistics[:, 0], -1).argmax(1)
        for examples in batched(data.task.val, _VALIDATION_BATCH_SIZE, strict=False):
            batch = data.collate_pairs([(example, example.references[0]) for example in examples])
            output = self._run_classifiers(batch, use_dropout=False)
            name_counts = self._gather_by_trace(self._count_nouns(batch.target_texts))
            name_fractions = F.normalize(name_counts, p=1, dim=2)
            is_described = name_counts.sum(2) > 0
            predicted_positions = output.name_log_probs.argmax(2, keepdim=True)
            accuracy = name_fractions.gather(2, predicted_positions)[..., 0]
            statistics = [
                is_described,
                accuracy,
                name_fractions[:, torch.arange(len(self.traces)), baseline_positions],
                (output.described_logits > 0) == is_described,
                torch.ones_like(accuracy),
            ]
            totals += (torch.stack(statistics) * (output.concept_probs > 0)).sum(1)
        denominators = totals[[0, 0, 4]].clamp(min=1)
        return torch.cat([totals[:1], totals[1:4] / denominators])

    def _standardize_features(self, features: Tensor) -> Tensor:
        mean, std = self.feature_statistics
        return (features - mean) / std

    def _get_name_counts(self) -> Tensor:
        """Return how often training captions use each name, [concepts, trace length]."""
        return self._pad_by_trace(self.name_statistics[:, 0], 0)

    def _compute_name_priors(self) -> Tensor:
        return F.normalize(self._get_name_counts(), p=1)

    def _encode_nouns(self, text: str) -> list[int]:
        """Return the ID plus 1 of each known noun in `text`, which reserves 0 for padding."""
        return [self._noun_ids[noun] + 1 for noun in text.split() if noun in self._noun_ids]

    def _count_nouns(self, texts: Sequence[str]) -> Tensor:
        """Return the number of occurrences of each noun in each text, [texts, nouns]."""
        padded_ids = pad_sequences([[0, *self._encode_nouns(text)] for text in texts])
        return self._count_noun_ids(padded_ids.to(self.device))

    def _count_noun_ids(self, padded_ids: Tensor) -> Tensor:
        counts = torch.zeros(len(padded_ids), 1 + len(self.nouns), device=self.device)
        return counts.scatter_add(1, padded_ids, counts.new_ones(padded_ids.shape))[:, 1:]

    def _gather_by_trace(self, noun_counts: Tensor) -> Tensor:
        """Map [batch, nouns] to [batch, concepts, trace length], with 0 for padding."""
        return noun_counts[:, self.traces] * (self.traces >= 0)

    def _pad_by_trace(self, values: Tensor, padding_value: float) -> Tensor:
        """Map [..., names of all traces] to [..., concepts, trace length]."""
        padded = values.new_full((*values.shape[:-1], *self.traces.shape), padding_value)
        padded[..., self.traces >= 0] = values
        return padded
