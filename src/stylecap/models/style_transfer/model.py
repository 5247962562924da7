"""The LightningModule of `experiment=style_transfer`."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from stylecap.constraints import PositiveInt, validate_arguments
from stylecap.data.batch import Batch, Schema
from stylecap.data.example import FACTUAL
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.errors import StylecapError
from stylecap.hub import get_snapshot, load_pretrained, load_trainable
from stylecap.models.base import Model
from stylecap.models.protocols import ScoredText
from stylecap.models.style_transfer.book_style import derive_book_style
from stylecap.models.style_transfer.packing import IGNORE_INDEX, collate_packs
from stylecap.models.style_transfer.pairs import read_pairs_file
from stylecap.models.style_transfer.prompts import (
    LEVELS,
    StyleSpec,
    decode_styles,
    encode_styles,
    format_prefix,
    format_request,
)
from stylecap.models.style_transfer.reranking import Candidate, rank_candidates, select_diverse
from stylecap.models.style_transfer.sampling import sample_continuations
from stylecap.nn.entailment import predict_entailment
from stylecap.nn.lora import add_lora, disable_lora, get_frozen_dtype, list_lora_layers
from stylecap.text.restylable import is_restylable

_DEFAULT_STRENGTH = 0.7
_KEYWORD_COUNT = 2
_MAX_EXAMPLES = 20
# A caption with too few acceptable candidates is sampled again, up to this many times in all.
_MAX_ROUNDS = 3
# Bounds the key-value cache, whatever `decode.batch_size` is.
_MAX_SAMPLES_PER_BATCH = 96
_FIXED_DECODE_SETTINGS = {
    "sample": True,
    "beam_size": 1,
    "length_penalty": 0,
    "min_length": 1,
    "no_repeat_ngram": 0,
    "no_stutter": False,
}


class StyleTransferModel(Model):
    """A frozen causal language model with one LoRA adapter, which rewrites captions in any style.

    Args:
        schema: Its metadata holds the styles that the model offers by name.
        name: A hub model or a directory, for `AutoModelForCausalLM`.
        rank: The rank of the adapter.
        alpha: The adapter's update is scaled by `alpha / rank`.
        candidates: The number of samples to rerank for each caption.
        reranker: A natural language inference model, which checks each sample against its caption.
    """

    model_type: ClassVar[str] = "style_transfer"

    @validate_arguments("model")
    def __init__(
        self,
        schema: Schema,
        name: str,
        rank: PositiveInt,
        alpha: PositiveInt,
        candidates: PositiveInt,
        reranker: str,
    ) -> None:
        super().__init__(schema)
        self.candidates, self.reranker = candidates, reranker
        self.style_specs = decode_styles(schema.metadata)
        # Fetched now, so that a wrong name fails before training.
        get_snapshot(reranker)
        # Special tokens in a user's text must stay text.
        self.tokenizer = load_pretrained("AutoTokenizer", name, split_special_tokens=True)
        if self.tokenizer.eos_token_id is None:
            raise StylecapError(
                f"The tokenizer of {name} has no end token. Give another model.name."
            )
        self.decoder = load_trainable("AutoModelForCausalLM", name, dtype=get_frozen_dtype())
        self._attention = self.decoder.config._attn_implementation
        add_lora(self.decoder, rank, alpha)

    @property
    def task_name(self) -> str:
        return "restyling"

    @property
    def supported_styles(self) -> list[str]:
        return [FACTUAL, *self.style_specs]

    @classmethod
    def list_controls(cls) -> tuple[str, ...]:
        return ("strength",)

    @classmethod
    def check_generation_config(cls, config: GenerationConfig) -> None:
        """Reject the settings of beam search, and the limits that sampling does not apply."""
        for name, value in _FIXED_DECODE_SETTINGS.items():
            if getattr(config, name) != value:
                raise StylecapError(
                    f"{name}={getattr(config, name)} has no effect on a style_transfer model, "
                    "which samples candidates and reranks them. Remove the setting."
                )

    def clone_with_prompt(self, style: str, description: str) -> Self:
        """Return a model that shares these weights, and offers the described style as `style`."""
        return self._clone_with_style(style, StyleSpec(description))

    def clone_with_book(
        self,
        style: str,
        sentences: Sequence[str],
        description: str | None,
        examples_file: Path | None,
        deadline: float,
    ) -> Self:
        """Return a model that shares these weights, and offers a book's style as `style`.

        Args:
            style: The name of the new style.
            sentences: The book's sentences, without those that name somebody.
            description: Replaces the description that is derived from the book.
            examples_file: A table of plain captions and their rewrites, which every prompt shows.
            deadline: A `time.monotonic()` value that limits the analysis of the book.
        """
        examples = read_pairs_file(examples_file) if examples_file else []
        if len(examples) > _MAX_EXAMPLES:
            raise StylecapError(
                f"{examples_file} has {len(examples):,} pairs, and a prompt holds at most "
                f"{_MAX_EXAMPLES}. Keep the best, or train on all of them with "
                "experiment=style_transfer."
            )
        with disable_lora(self.decoder):
            spec = derive_book_style(self.decoder, self.tokenizer, sentences, deadline)
        spec = replace(spec, description=description or spec.description, examples=examples)
        return self._clone_with_style(style, spec)

    def _clone_with_style(self, style: str, spec: StyleSpec) -> Self:
        model = copy.copy(self)
        model.style_specs = {style: spec}
        model.schema = replace(self.schema, metadata=encode_styles(model.style_specs))
        return model

    def loss(self, batch: Batch) -> Tensor:
        """Return the cross-entropy, summed over the tokens of the rewrites."""
        is_autocast = torch.is_autocast_enabled(self.device.type)
        for layer in list_lora_layers(self.decoder):
            layer.cast_input_dtype_enabled = not is_autocast
            if layer.merged:
                layer.unmerge()
        # On a CPU, the fused attention kernel's backward pass is twice as slow as eager attention.
        if self.device.type == "cpu":
            self.decoder.set_attn_implementation("eager")
        inputs, labels = collate_packs(self.tokenizer, batch, self.decoder.dtype, self.device)
        logits = self.decoder(**inputs, use_cache=False).logits
        return F.cross_entropy(
            logits.flatten(0, 1).float(),
            labels.flatten(),
            ignore_index=IGNORE_INDEX,
            reduction="sum",
        )

    def restyle(
        self, sentences: Sequence[str], style: str, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[ScoredText]]:
        """Sample candidates for each sentence, and return the best that keep its facts."""
        spec = self.style_specs[style]
        classify = partial(
            predict_entailment, self.reranker, device=self.device, dtype=self.decoder.dtype
        )
        ranked: list[list[ScoredText]] = [[] for _ in sentences]
        results = [[(sentence, 0.0)] for sentence in sentences]
        pending = [row for row, sentence in enumerate(sentences) if is_restylable(sentence)]
        # The adapter was trained on ordinary case.
        cased_sentences = [text.capitalize() if text.isupper() else text for text in sentences]
        for round_index in range(_MAX_ROUNDS):
            if not pending:
                break
            captions = [cased_sentences[row] for row in pending]
            entropy = [(seeds[row], round_index) for row in pending]
            candidates = self.sample_candidates(captions, spec, config, entropy)
            new_rewrites = rank_candidates(captions, candidates, spec, classify)
            for row, rewrites in zip(pending, new_rewrites, strict=True):
                ranked[row] = sorted(ranked[row] + rewrites, key=lambda rewrite: -rewrite[1])
                results[row] = [
                    (text.upper() if sentences[row].isupper() else text, score)
                    for text, score in select_diverse(sentences[row], ranked[row], config.n_best)
                ]
            pending = [row for row in pending if len(results[row]) < config.n_best]
        return results

    def sample_candidates(
        self,
        captions: Sequence[str],
        spec: StyleSpec,
        config: GenerationConfig,
        seeds: Sequence[Sequence[int]],
    ) -> list[list[Candidate]]:
        """Return each caption's samples, without those that did not end."""
        self.decoder.set_attn_implementation(self._attention)
        for layer in list_lora_layers(self.decoder):
            if not layer.merged:
                layer.merge()
        strength = _DEFAULT_STRENGTH if config.strength is None else config.strength
        level = LEVELS[min(int(strength * len(LEVELS)), len(LEVELS) - 1)]
        sample_count = max(self.candidates, 2 * config.n_best)
        # With keywords, each sample has a request of its own.
        request_count = sample_count if spec.keywords else 1
        requests = []
        for row, (caption, seed) in enumerate(zip(captions, seeds, strict=True)):
            rng = np.random.default_rng(seed)
            for index in range(request_count):
                # The adapter forces a hint in even where it makes no sense, so half have none.
                keywords = list(rng.permutation(spec.keywords)[: _KEYWORD_COUNT * (index % 2)])
                text = format_request(caption, level, keywords)
                token_ids = self.tokenizer.encode(text, add_special_tokens=False)
                requests.append((row, token_ids, (*seed, index)))

        # A rewrite repeats its caption, so the length limit grows with the longest request.
        max_length = config.max_length + max(len(token_ids) for _, token_ids, _ in requests)
        config = replace(
            config, n_best=sample_count // request_count, sample=True, max_length=max_length
        )
        prefix_ids = self.tokenizer.encode(format_prefix(spec))
        candidates: list[list[Candidate]] = [[] for _ in captions]
        batch_size = max(1, _MAX_SAMPLES_PER_BATCH // config.n_best)
        for batch in batched(requests, batch_size, strict=False):
            rows, request_ids, request_seeds = zip(*batch, strict=True)
            samples = sample_continuations(
                self.decoder,
                prefix_ids,
                request_ids,
                request_seeds,
                config,
                self.tokenizer.eos_token_id,
            )
            for index, sample in enumerate(samples):
                if sample.is_finished:
                    text = self.tokenizer.decode(sample.token_ids, skip_special_tokens=True)
                    mean_log_prob = sample.log_prob / (len(sample.token_ids) + 1)
                    candidate = Candidate(" ".join(text.split()), mean_log_prob)
                    candidates[rows[index // config.n_best]].append(candidate)
        return candidates
