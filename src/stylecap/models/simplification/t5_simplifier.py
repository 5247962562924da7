"""A pretrained T5 simplifier whose LoRA adapters are scaled by three controls."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import fmean
from typing import Any, ClassVar

import torch
from rapidfuzz.distance import Indel
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from stylecap.constraints import Probability, validate_arguments
from stylecap.data.batch import Batch, Schema
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.decoding.keyword_bias import KeywordBiasDecoder
from stylecap.decoding.protocol import Decoder
from stylecap.decoding.search import Hypothesis, search_hypotheses
from stylecap.hub import get_snapshot
from stylecap.models.protocols import ScoredText
from stylecap.models.simplification.facts import count_fact_errors, extract_facts
from stylecap.models.simplification.tasks import COMMON_WORDS_KEY
from stylecap.models.t5_adapter import AdapterDecoder, T5AdapterModel
from stylecap.nn.entailment import predict_entailment
from stylecap.nn.t5 import AdaptedT5
from stylecap.text.words import list_ngrams, split_words

# The mean and standard deviation of each control's logarithm in human simplifications.
_CONTROL_STATISTICS = {"length": (-0.2, 0.3), "difficulty": (-0.2, 0.4), "similarity": (-0.25, 0.2)}
_MAX_ADAPTER_WEIGHT = 3.0
# Adapters with a constant weight of 1, which learn the task itself.
_TASK_ADAPTER_COUNT = 2
# Added to the log-probability of each subword of a name or a number.
_FACT_BONUS = 2.0
# Each retry raises the controls to one of these powers, which moves them towards 1.
_RETRY_EXPONENTS = (0.6, 0.3)
# Reranking penalties in nats per token: for a defect, and per unit of error in the similarity.
_DEFECT_PENALTY = 2.0
_SIMILARITY_PENALTY = 1.5


class T5Simplifier(T5AdapterModel):
    """A frozen T5 with one adapter per control, after Martin et al. (2020).

    Each control compares an output with its source. `length` is the ratio of their character
    counts, `difficulty` the ratio of their words' frequency ranks, and `similarity` the length of
    their longest common subsequence divided by that of the shorter text.

    Args:
        schema: The pretrained tokenizer, and in its metadata the common words.
        rank: The rank of each LoRA adapter.
        reranker: A natural language inference model that checks whether the source entails each
            rewrite, or None to skip the check.
        min_entailment: The probability of entailment below which a rewrite is rejected.
    """

    model_type: ClassVar[str] = "simplifier"

    @validate_arguments("model")
    def __init__(
        self,
        schema: Schema,
        rank: int,
        reranker: str | None = None,
        min_entailment: Probability = 0.95,
    ) -> None:
        common_words = schema.metadata.get(COMMON_WORDS_KEY, [])
        adapter_count = _TASK_ADAPTER_COUNT + len(_CONTROL_STATISTICS)
        super().__init__(schema, adapter_count, rank, common_words)
        self._common_words = {word.lower() for word in common_words}
        self._common_words.update(filter(str.islower, self.vocabulary.list_whole_words()))
        self.reranker, self.min_entailment = reranker, min_entailment
        if reranker:
            # A missing model must fail before training, and a saved model pins this revision.
            get_snapshot(reranker)

    @property
    def task_name(self) -> str:
        return "simplification"

    @property
    def architecture_settings(self) -> dict[str, Any]:
        settings = super().architecture_settings
        return {key: settings[key] for key in settings if key not in ("reranker", "min_entailment")}

    @classmethod
    def list_controls(cls) -> tuple[str, ...]:
        return tuple(_CONTROL_STATISTICS)

    def format_output(self, text: str) -> str:
        return text

    def get_encoder_texts(self, batch: Batch) -> Sequence[str]:
        return batch.source_texts

    def get_adapter_weights(self, batch: Batch) -> Tensor:
        controls = map(self.measure_controls, batch.source_texts, batch.target_texts, strict=True)
        return self._compute_adapter_weights(list(controls))

    def encode(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Return the encoder's output [batch, length, hidden].

        Training on a CPU encodes each source without padding and caches the result, because a
        source recurs once per reference.
        """
        if not (self.training and input_ids.is_cpu):
            return super().encode(input_ids, attention_mask)
        outputs = [
            _encode_cached(self.t5, tuple(row[mask].tolist()))
            for row, mask in zip(input_ids, attention_mask, strict=True)
        ]
        return pad_sequence(outputs, batch_first=True)

    def get_item_token_ids(self, batch: Batch) -> list[list[int]]:
        pairs = zip(super().get_item_token_ids(batch), batch.source_texts, strict=True)
        return [target_ids + self._list_copyable_ids(source) for target_ids, source in pairs]

    def measure_controls(self, source: str, output: str) -> dict[str, float]:
        """Return the value of each control that describes the rewrite of `source` as `output`."""
        log_difficulty_ratio = self._compute_difficulty(output) - self._compute_difficulty(source)
        return {
            "length": max(1, len(output)) / max(1, len(source)),
            "difficulty": math.exp(log_difficulty_ratio),
            "similarity": _compute_similarity(source, output),
        }

    @torch.no_grad()
    def generate(
        self, batch: Batch, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[Hypothesis]]:
        copyable_ids = [self._list_copyable_ids(source) for source in batch.source_texts]
        encoder_output = self.encode_batch(batch, copyable_ids)
        adapter_weights = self._compute_adapter_weights([config.controls] * len(seeds))
        decoder: Decoder = AdapterDecoder(self.t5, encoder_output, adapter_weights)
        if config.keep_facts:
            fact_masks = [
                torch.isin(encoder_output.token_ids, self._encode_facts(source))
                for source in batch.source_texts
            ]
            decoder = KeywordBiasDecoder(decoder, torch.stack(fact_masks), _FACT_BONUS)
        # Per-item limits stop one repeating beam from delaying the entire batch.
        max_length_ratio = 1.3 * max(1, config.controls.get("length", 1))
        max_lengths = (max_length_ratio * encoder_output.attention_mask.sum(1) + 8).ceil()
        hypotheses = search_hypotheses(decoder, batch, config, seeds, max_lengths.tolist())
        return encoder_output.map_to_vocabulary(hypotheses)

    def generate_text(
        self, batch: Batch, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[ScoredText]]:
        """Return only rewrites that add no name or number and, with `keep_facts`, omit none.

        With a `reranker`, the source must also entail them. A sentence without such a rewrite is
        retried with controls closer to 1, and is finally returned unchanged.
        """
        rewrites = self._generate_faithful_texts(batch, config, seeds)
        for exponent in _RETRY_EXPONENTS:
            failed_indices = [index for index, texts in enumerate(rewrites) if not texts]
            if not failed_indices:
                break
            controls = {name: value**exponent for name, value in config.controls.items()}
            retried_rewrites = self._generate_faithful_texts(
                batch.select_rows(torch.tensor(failed_indices)),
                replace(config, controls=controls),
                [seeds[index] for index in failed_indices],
            )
            for index, texts in zip(failed_indices, retried_rewrites, strict=True):
                rewrites[index] = texts
        return [
            texts[: config.n_best] or [(source, 0.0)]
            for texts, source in zip(rewrites, batch.source_texts, strict=True)
        ]

    def _generate_faithful_texts(
        self, batch: Batch, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[ScoredText]]:
        """Filter each item's full beam by fact errors and entailment, and rerank the remainder."""
        full_beam_config = replace(config, n_best=max(config.beam_size, config.n_best))
        beams = self.generate(batch, full_beam_config, seeds)
        rewrites = []
        for source, beam in zip(batch.source_texts, beams, strict=True):
            candidates = []
            for hypothesis in beam:
                if not hypothesis.finished:
                    continue
                text = self.vocabulary.decode(hypothesis.token_ids)
                omitted_count, added_count = count_fact_errors(source, text, self._common_words)
                if added_count or (omitted_count and config.keep_facts):
                    continue
                penalty = self._compute_penalty(source, text, config)
                candidates.append((text, hypothesis.score - penalty))
            rewrites.append(candidates)
        rewrites = self._rescore_by_entailment(batch.source_texts, rewrites)
        return [sorted(texts, key=lambda candidate: -candidate[1]) for texts in rewrites]

    def _rescore_by_entailment(
        self, sources: Sequence[str], rewrites: list[list[ScoredText]]
    ) -> list[list[ScoredText]]:
        """Drop rewrites below `min_entailment`, and add its logarithm to the others' scores."""
        candidates = [(row, *rewrite) for row, texts in enumerate(rewrites) for rewrite in texts]
        if not (self.reranker and candidates):
            return rewrites
        premises = [sources[row] for row, _, _ in candidates]
        hypotheses = [text for _, text, _ in candidates]
        probabilities = predict_entailment(self.reranker, premises, hypotheses, self.device)[:, 0]
        entailed: list[list[ScoredText]] = [[] for _ in sources]
        for (row, text, score), probability in zip(candidates, probabilities, strict=True):
            if probability >= self.min_entailment:
                entailed[row].append((text, score + probability.log().item()))
        return entailed

    def _compute_penalty(self, source: str, text: str, config: GenerationConfig) -> float:
        """Penalize repetition, unknown new words, and deviation from the requested similarity."""
        source_words, output_words = split_words(source), split_words(text)
        adds_repetition = _count_repetitions(output_words) > _count_repetitions(source_words)
        unknown_words = set(output_words) - set(source_words) - self._common_words
        defect_penalty = _DEFECT_PENALTY if adds_repetition or unknown_words else 0.0
        similarity = _compute_similarity(source, text)
        similarity_error = abs(similarity - config.controls.get("similarity", similarity))
        return defect_penalty + _SIMILARITY_PENALTY * similarity_error

    def _encode_facts(self, source: str) -> Tensor:
        token_ids = self.vocabulary.encode(" ".join(extract_facts(source, self._common_words)))
        # Exclude the bare word-boundary token, which starts many unrelated words.
        alphanumeric_ids = [
            token_id for token_id in token_ids if self.vocabulary.decode([token_id]).isalnum()
        ]
        return torch.tensor(alphanumeric_ids, dtype=torch.long, device=self.device)

    def _list_copyable_ids(self, source: str) -> list[int]:
        """Encode `source` in three casings, as a word may move to or from a sentence's start."""
        return self.vocabulary.encode(" ".join([source, source.lower(), source.title()]))

    def _compute_difficulty(self, text: str) -> float:
        """Return the mean log rank of the rarer half of the words. T5's IDs are frequency ranks."""
        log_ranks = sorted(
            math.log(1 + sum(self.vocabulary.encode_word(word))) for word in split_words(text)
        )
        return fmean(log_ranks[len(log_ranks) // 2 :] or [0])

    def _compute_adapter_weights(self, controls: Sequence[Mapping[str, float]]) -> Tensor:
        """Return [batch, adapters]. A control's weight is the z-score of its logarithm, or 0."""
        rows = []
        for item_controls in controls:
            z_scores = [
                (math.log(item_controls[name]) - mean) / std if name in item_controls else 0.0
                for name, (mean, std) in _CONTROL_STATISTICS.items()
            ]
            rows.append([1.0] * _TASK_ADAPTER_COUNT + z_scores)
        weights = torch.tensor(rows, dtype=torch.float32, device=self.device)
        return weights.clamp(-_MAX_ADAPTER_WEIGHT, _MAX_ADAPTER_WEIGHT)


def _count_repetitions(words: list[str]) -> int:
    ngrams = list_ngrams(words, 4)
    return len(ngrams) - len(set(ngrams))


def _compute_similarity(source: str, output: str) -> float:
    common_length = Indel.similarity(source, output) / 2
    return max(1, common_length) / max(1, min(len(source), len(output)))


@lru_cache(2048)
def _encode_cached(t5: AdaptedT5, token_ids: tuple[int, ...]) -> Tensor:
    input_ids = torch.tensor([token_ids])
    return t5.encode(input_ids, torch.ones_like(input_ids))[0]
