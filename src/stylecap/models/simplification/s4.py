"""S4 (Mathews §5.3): a GRU encoder-decoder with attention, a copy token and a copy loss."""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.constraints import (
    NonNegativeFloat,
    Probability,
    validate_arguments,
)
from stylecap.data.batch import MAX_TOKENS, Batch, Schema, pad_sequences
from stylecap.data.datamodule import TaskDataModule
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.decoding.protocol import State
from stylecap.errors import StylecapError
from stylecap.models.base import Model
from stylecap.models.protocols import ScoredText
from stylecap.models.simplification.copy_analysis import CopyDecision, build_copying_tables
from stylecap.models.simplification.tasks import FIXED_WORDS_KEY, LEARNED_WORDS_KEY, WordVectorTask
from stylecap.nn.attention import build_padding_mask
from stylecap.nn.dropout import Dropout
from stylecap.nn.recurrent import RecurrentLayer
from stylecap.nn.words import Words, shifted
from stylecap.text.alignment.words import AlignedPair
from stylecap.text.tokenizers.vocabulary import END, PAD, SPECIAL_TOKENS, UNKNOWN, Vocabulary

# The copy token of the input vocabulary. It contains a space, so it equals no token of a text.
_COPY_TOKEN = "<a copy>"
_COPY_INPUT_ID = len(SPECIAL_TOKENS)
# Indices into the embedding tables and their projections.
_ENCODER, _DECODER = 0, 1
_ANALYSIS_BATCH_SIZE = 64


class S4(Model):
    """A sequence-to-sequence simplifier that can copy the source word it attends to.

    Input IDs enumerate the words with trainable embeddings, then those with frozen vectors.
    Output IDs enumerate the target vocabulary, then the copy token. `step` expands the copy token
    into one ID per source position, of which only the most attended has a nonzero probability.

    Args:
        schema: The target vocabulary, and in its metadata the input words.
        embedding: The size of a word embedding.
        hidden: The hidden size of both GRUs.
        layers: The number of layers of each GRU.
        attention: Whether to use attention. Without it, the model cannot copy.
        feeding: Whether the decoder's next input is the copied word, instead of the copy token.
        copy_loss: Whether to add the copy loss of eq. 5.7.
        guided: The initial fraction of training in which attention is supervised to find each
            target word in the source. Unsupervised, it converges too slowly for a laptop.
        dropout: The dropout rate.
        coverage: The weight of the coverage loss of See et al. (2017), which §5.6 suggests. Above
            0, attention logits are also lowered in proportion to the attention already received.
    """

    model_type: ClassVar[str] = "s4"
    output_to_input_ids: Tensor  # [target vocabulary + 1]
    vector_indices: Tensor  # [fixed words]: indices into `vectors`
    vectors: Tensor  # [rows, embedding], in float16

    @validate_arguments("model")
    def __init__(
        self,
        schema: Schema,
        embedding: int,
        hidden: int,
        layers: int,
        attention: bool,
        feeding: bool,
        copy_loss: bool,
        guided: Probability,
        dropout: float,
        coverage: NonNegativeFloat = 0.0,
    ) -> None:
        super().__init__(schema)
        if copy_loss and not attention:
            raise ValueError("copy_loss needs attention")
        if coverage and not attention:
            raise ValueError("coverage needs attention")
        self.coverage_weight = coverage
        self.coverage_penalty = nn.Parameter(torch.ones(1)) if coverage else None
        self.guided_fraction = guided
        self.attention, self.feeding, self.copy_loss = attention, feeding, copy_loss

        learned_words = schema.metadata.get(LEARNED_WORDS_KEY, [])
        fixed_words = schema.metadata.get(FIXED_WORDS_KEY, [])
        self._learned_vocabulary = Vocabulary([_COPY_TOKEN, *learned_words])
        learned_count = len(self._learned_vocabulary)
        self._fixed_word_ids = {
            word: input_id for input_id, word in enumerate(fixed_words, learned_count)
        }
        self._copy_id = len(schema.target)
        self.register_dynamic_buffers("vector_indices", "vectors")
        target_input_ids = self._encode_inputs([schema.target.tokens])[0]
        input_ids = torch.cat([torch.arange(len(SPECIAL_TOKENS)), target_input_ids])
        self.register_buffer("output_to_input_ids", input_ids, persistent=False)

        self.embeddings = nn.ModuleList(nn.Embedding(learned_count, embedding) for _ in range(2))
        self.projections = nn.ModuleList(nn.Linear(embedding, hidden) for _ in range(2))
        self.encoder = _build_gru(hidden, layers)
        self.decoder = _build_gru(hidden, layers)
        self.initial_state_projection = nn.Linear(hidden, layers * hidden)
        output_size = 2 * hidden if attention else hidden
        self.words = Words(self._copy_id + 1, 1, output_size, smoothing=0)
        self.dropout = Dropout(dropout)

    @property
    def task_name(self) -> str:
        languages = self.schema.languages
        if languages and languages.source not in languages.target_languages.values():
            return "translation"
        return "simplification"

    @property
    def architecture_settings(self) -> dict[str, Any]:
        settings = super().architecture_settings
        settings["coverage"] = bool(self.coverage_weight)
        return {key: settings[key] for key in settings if key not in ("copy_loss", "guided")}

    def merge_metadata(self, new_metadata: Mapping[str, Any]) -> dict[str, Any]:
        """Preserve the trained input word lists, which index the embeddings."""
        metadata = self.schema.metadata
        keys = [key for key in (LEARNED_WORDS_KEY, FIXED_WORDS_KEY) if key in metadata]
        return super().merge_metadata(new_metadata) | {key: metadata[key] for key in keys}

    def prepare_from_data(self, data: TaskDataModule) -> None:
        if LEARNED_WORDS_KEY not in self.schema.metadata:
            raise self.build_input_error("a list of input words")
        if not self._fixed_word_ids:
            return
        assert isinstance(data.task, WordVectorTask)
        vectors = torch.from_numpy(data.task.vectors)
        if (size := vectors.shape[1]) != self.embeddings[_ENCODER].embedding_dim:
            raise StylecapError(
                f"The word vectors have {size} dimensions. Set model.embedding={size}."
            )
        self.vector_indices = torch.from_numpy(data.task.vector_indices)
        self.vectors = (F.normalize(vectors) * size**0.5).half()

        # Initialize trainable embeddings from the frozen vectors, so that both share one space.
        words = [word for word in self._learned_vocabulary.tokens if word in self._fixed_word_ids]
        fixed_ids = torch.tensor([self._fixed_word_ids[word] for word in words], dtype=torch.long)
        initial_embeddings = self._get_fixed_vectors(fixed_ids)
        for weight in self.embeddings.parameters():
            weight.data[self._learned_vocabulary.encode(" ".join(words))] = initial_embeddings

    def start(self, batch: Batch) -> State:
        return self._run_encoder(_split_texts(batch.source_texts))

    def step(self, state: State, tokens: Tensor) -> tuple[Tensor, State]:
        """Return log-probabilities [batch, beams, vocabulary + source length], and the state."""
        source_ids = state.context["source_ids"]
        copy_positions = (tokens - self._copy_id).clamp(min=0)
        copied_ids = source_ids.gather(1, copy_positions) if self.feeding else _COPY_INPUT_ID
        input_ids = self.output_to_input_ids[tokens.clamp(max=self._copy_id)]
        input_ids = input_ids.where(tokens < self._copy_id, copied_ids)
        outputs, hidden_state = self.decoder.step(
            self._embed_inputs(input_ids, _DECODER), state.memory["state"]
        )
        memory = {"state": hidden_state}
        weights = self._normalize_attention(
            _compute_attention_logits(outputs, state), state.memory.get("coverage")
        )
        if "coverage" in state.memory:
            memory["coverage"] = state.memory["coverage"] + weights
        features, attended_indices = self._apply_attention(outputs, state, weights)
        word_log_probs, copy_log_prob = self.words.log_probs(features).split([self._copy_id, 1], 2)
        copy_log_probs = word_log_probs.new_full((*tokens.shape, source_ids.shape[1]), -torch.inf)
        if self.attention:
            copy_log_probs.scatter_(2, attended_indices[..., None], copy_log_prob)
        log_probs = torch.cat([word_log_probs, copy_log_probs], 2)
        return log_probs, State(state.context, memory)

    def generate_text(
        self, batch: Batch, config: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[ScoredText]]:
        def decode_text(token_ids: Sequence[int], source: str) -> str:
            source_words = source.split()
            return " ".join(self._decode_token(token_id, source_words) for token_id in token_ids)

        beams = self.generate(batch, config, seeds)
        return [
            [(decode_text(hypothesis.token_ids, source), hypothesis.score) for hypothesis in beam]
            for source, beam in zip(batch.source_texts, beams, strict=True)
        ]

    def loss(self, batch: Batch) -> Tensor:
        """Eq. 5.6 and 5.7. An out-of-vocabulary word is labelled a copy if the source has it."""
        assert batch.target is not None
        sources, targets = _split_texts(batch.source_texts), _split_texts(batch.target_texts)
        matches = _match_words(sources, targets).to(self.device)
        is_in_source = matches.any(2)
        is_copy = (batch.target == UNKNOWN) & is_in_source & self.attention
        labels = batch.target.masked_fill(is_copy, self._copy_id)
        state = self._run_encoder(sources)
        outputs = self._run_decoder(state, targets, is_copy)
        weights = self._compute_attention_weights(outputs, state)
        features, attended_indices = self._apply_attention(outputs, state, weights)

        target_mask = labels != PAD
        attention_loss = outputs.new_zeros(())
        if self.training and self.attention and self.progress < self.guided_fraction:
            weight_on_matches = (weights * matches).sum(2)
            attention_loss = -(weight_on_matches[is_in_source] + 1e-9).log().sum()
        if self.coverage_weight:
            repeated_attention = weights.minimum(weights.cumsum(1) - weights)[target_mask].sum()
            attention_loss = attention_loss + self.coverage_weight * repeated_attention
        if not self.copy_loss:
            return self.words.loss(features, labels) + attention_loss

        log_probs = self.words.log_probs(features[target_mask])
        copy_log_probs = log_probs[:, -1]
        is_copy_correct = matches.gather(2, attended_indices[..., None])[target_mask][:, 0]
        no_copy_log_probs = torch.log1p(-copy_log_probs.exp().clamp(max=1 - 1e-6))
        word_loss = F.nll_loss(log_probs, labels[target_mask], reduction="sum")
        copy_log_likelihood = copy_log_probs.where(is_copy_correct, no_copy_log_probs).sum()
        return word_loss - copy_log_likelihood + attention_loss

    @torch.no_grad()
    def analyze_alignments(self, pairs: Sequence[AlignedPair]) -> dict[str, dict[str, float]]:
        """Return the tables of §5.5.4 and 5.5.5, or none if the model has no attention."""
        if not (self.attention and pairs):
            return {}
        decisions = []
        for chunk in batched(pairs, _ANALYSIS_BATCH_SIZE, strict=False):
            decisions += self._predict_copy_decisions(chunk)
        return build_copying_tables(pairs, decisions)

    def _predict_copy_decisions(self, pairs: Sequence[AlignedPair]) -> list[list[CopyDecision]]:
        """Run teacher forcing, with the model's attention and with the alignments in its place."""
        state = self._run_encoder([pair.source for pair in pairs])
        outputs = self._run_decoder(state, [pair.target for pair in pairs], None)
        weights = self._compute_attention_weights(outputs, state)
        attended_indices = self._apply_attention(outputs, state, weights)[1].tolist()

        alignments = outputs.new_zeros(*outputs.shape[:2], state.context["source_ids"].shape[1])
        for row, pair in enumerate(pairs):
            for source_index, target_index in pair.links:
                alignments[row, target_index, source_index] = 1
        forced_weights = F.normalize(alignments, p=1, dim=2)
        features, aligned_indices = self._apply_attention(outputs, state, forced_weights)
        predictions = self.words.log_probs(features).argmax(2)
        predictions = predictions.where(
            predictions < self._copy_id, self._copy_id + aligned_indices
        )
        return [
            [
                CopyDecision(index, self._decode_token(token_id, pair.source))
                for index, token_id in zip(indices, ids[: len(pair.target)], strict=False)
            ]
            for pair, indices, ids in zip(
                pairs, attended_indices, predictions.tolist(), strict=True
            )
        ]

    def _run_encoder(self, sources: list[list[str]]) -> State:
        source_ids = self._encode_inputs(sources).to(self.device)
        encoder_states = self.encoder(self._embed_inputs(source_ids, _ENCODER))[0]
        batch_size, _, hidden_size = encoder_states.shape
        lengths = (source_ids != PAD).sum(1)
        final_states = encoder_states[torch.arange(batch_size, device=self.device), lengths - 1]
        context = {
            "source_ids": source_ids,
            "encoder_states": self.dropout(encoder_states),
            "attention_mask": build_padding_mask(source_ids),
        }
        initial_state = self.initial_state_projection(final_states).view(
            batch_size, 1, -1, hidden_size
        )
        memory = {"state": initial_state}
        if self.coverage_penalty is not None:
            memory["coverage"] = torch.zeros_like(source_ids[:, None], dtype=torch.float32)
        return State(context, memory)

    def _run_decoder(
        self, state: State, targets: list[list[str]], is_copy: Tensor | None
    ) -> Tensor:
        """Return the decoder's outputs under teacher forcing, [batch, length, hidden]."""
        input_ids = self._encode_inputs(targets).to(self.device)
        if is_copy is not None and not self.feeding:
            input_ids = input_ids.masked_fill(is_copy, _COPY_INPUT_ID)
        embeddings = self._embed_inputs(shifted(input_ids), _DECODER)
        return self.decoder(embeddings, state.memory["state"][:, 0])[0]

    def _compute_attention_weights(self, outputs: Tensor, state: State) -> Tensor:
        """Return the weights of eq. 5.2 under teacher forcing, [batch, length, source length]."""
        logits = _compute_attention_logits(outputs, state)
        if (coverage := state.memory.get("coverage")) is None:
            return logits.softmax(2)
        step_weights = []
        for step_logits in logits.split(1, 1):
            step_weights.append(self._normalize_attention(step_logits, coverage))
            coverage = coverage + step_weights[-1]
        return torch.cat(step_weights, 1)

    def _normalize_attention(self, logits: Tensor, coverage: Tensor | None) -> Tensor:
        """Apply a softmax. `coverage` is the sum of the earlier steps' attention weights."""
        if coverage is not None and self.coverage_penalty is not None:
            logits = logits - self.coverage_penalty * coverage
        return logits.softmax(2)

    def _apply_attention(
        self, outputs: Tensor, state: State, weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Apply eq. 5.4 and 5.5, with the attention `weights` [batch, length, source length].

        Returns:
            The output layer's input [batch, length, size], and the source position that a copy
            would take [batch, length].
        """
        if not self.attention:
            return self.dropout(outputs), outputs.new_zeros(outputs.shape[:2], dtype=torch.long)
        is_end = state.context["source_ids"] == END
        attended_indices = weights.masked_fill(is_end[:, None], -1).argmax(2)
        context_vectors = weights @ state.context["encoder_states"]
        return self.dropout(torch.cat([context_vectors, outputs], 2)), attended_indices

    def _encode_inputs(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Return padded input IDs [batch, length], with END after each sentence."""

        def encode_words(words: Sequence[str]) -> list[int]:
            learned_ids = self._learned_vocabulary.encode(" ".join(words))
            return [
                self._fixed_word_ids.get(word, UNKNOWN) if input_id == UNKNOWN else input_id
                for word, input_id in zip(words, learned_ids, strict=True)
            ]

        return pad_sequences([[*encode_words(words), END] for words in sentences])

    def _embed_inputs(self, input_ids: Tensor, table_index: int) -> Tensor:
        is_learned = input_ids < len(self._learned_vocabulary)
        embeddings = self.embeddings[table_index](input_ids.where(is_learned, PAD))
        if self._fixed_word_ids:
            embeddings = embeddings.where(is_learned[..., None], self._get_fixed_vectors(input_ids))
        return self.dropout(self.projections[table_index](embeddings))

    def _get_fixed_vectors(self, input_ids: Tensor) -> Tensor:
        word_indices = (input_ids - len(self._learned_vocabulary)).clamp(min=0)
        return self.vectors[self.vector_indices[word_indices]].float()

    def _decode_token(self, token_id: int, source_words: list[str]) -> str:
        if token_id < self._copy_id:
            return self.schema.target.decode([token_id])
        position = token_id - self._copy_id
        return source_words[position] if position < len(source_words) else ""


def _split_texts(texts: Sequence[str]) -> list[list[str]]:
    return [text.split()[:MAX_TOKENS] for text in texts]


def _compute_attention_logits(outputs: Tensor, state: State) -> Tensor:
    """Return masked dot products [batch, length or hypotheses, source length]."""
    return outputs @ state.context["encoder_states"].mT + state.context["attention_mask"]


def _build_gru(hidden_size: int, layer_count: int) -> RecurrentLayer:
    """Build a GRU whose state is initially dominated by its latest input.

    With the default initialization the states are small, and dot-product attention is uniform.
    """
    gru = RecurrentLayer("gru", hidden_size, hidden_size, layer_count, memory_bias=-1)
    for name, weight in gru.named_parameters():
        if "weight_ih" in name:
            weight.data[2 * hidden_size :] *= 3
    return gru


def _match_words(sources: list[list[str]], targets: list[list[str]]) -> Tensor:
    """Return where words are equal, [batch, target length + 1, source length + 1].

    Strings are compared, because out-of-vocabulary words share one token ID.
    """
    word_ids: dict[str, int] = {}

    def encode_sentences(sentences: list[list[str]]) -> Tensor:
        return pad_sequences(
            [
                [*(word_ids.setdefault(word, len(word_ids) + 1) for word in words), PAD]
                for words in sentences
            ]
        )

    source_ids, target_ids = encode_sentences(sources), encode_sentences(targets)
    return (target_ids[..., None] == source_ids[:, None]) & (source_ids != PAD)[:, None]
