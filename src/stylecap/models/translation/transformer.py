"""A small Transformer translator over subwords, sized for training on two CPU cores."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.constraints import (
    PositiveInt,
    Probability,
    validate_arguments,
)
from stylecap.data.batch import Batch, Schema
from stylecap.decoding.protocol import State
from stylecap.models.translation.base import TranslationModel
from stylecap.nn.attention import build_padding_mask
from stylecap.nn.dropout import Dropout
from stylecap.nn.transformer import (
    CrossAttentionCache,
    DecoderLayer,
    EncoderLayer,
    MultimodalLayer,
    build_sinusoidal_positions,
    get_past_length,
    step_decoder_layers,
)
from stylecap.nn.words import Words, apply_word_dropout
from stylecap.text.tokenizers.vocabulary import PAD


class TransformerTranslator(TranslationModel):
    """A pre-norm Transformer with partly tied source and target embeddings.

    A source token that is also in the target vocabulary is embedded as the sum of its target
    embedding and a source embedding that is initialized to zero.

    Args:
        schema: The vocabularies and the image backbone.
        sees: "text", or "concatenated" or "hierarchical" to attend to the image too.
        width: The hidden size.
        encoder_layers: The number of encoder layers.
        decoder_layers: The number of decoder layers.
        heads: The number of attention heads.
        feedforward: The inner size of the feed-forward layers.
        dropout: The dropout rate of embeddings and layers.
        source_dropout: The word dropout rate of the encoder's input.
        word_dropout: The word dropout rate of the decoder's input.
        photo_dropout: The dropout rate of image features.
        label_smoothing: The label smoothing of the cross-entropy loss.
    """

    model_type: ClassVar[str] = "translator"
    supports_cuda_graphs = True
    shared_token_ids: Tensor  # [source vocabulary]: the token's target ID, or PAD if it has none

    @validate_arguments("model")
    def __init__(
        self,
        schema: Schema,
        sees: str,
        width: int,
        encoder_layers: int,
        decoder_layers: PositiveInt,
        heads: int,
        feedforward: int,
        dropout: float,
        source_dropout: Probability,
        word_dropout: Probability,
        photo_dropout: float,
        label_smoothing: float,
    ) -> None:
        super().__init__(schema, sees)
        assert schema.source
        self.source_dropout, self.word_dropout = source_dropout, word_dropout

        self.words = Words(len(schema.target), width, None, label_smoothing)
        shared_token_ids = torch.tensor(schema.source.map_token_ids(schema.target))
        self.register_buffer("shared_token_ids", shared_token_ids, persistent=False)
        random_embeddings = torch.randn(len(shared_token_ids), width) * width**-0.5
        is_source_only = shared_token_ids == PAD
        self.source_embeddings = nn.Parameter(random_embeddings * is_source_only[:, None])

        layer_args = width, heads, feedforward, dropout
        self.encoder = nn.ModuleList(EncoderLayer(*layer_args) for _ in range(encoder_layers))
        # The plain list keeps the element type, and the ModuleList registers the parameters.
        self.layers = [
            DecoderLayer(*layer_args) if sees == "text" else MultimodalLayer(*layer_args, sees)
            for _ in range(decoder_layers)
        ]
        self.decoder = nn.ModuleList(self.layers)
        self.source_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = Dropout(dropout)
        self.image_encoder = None
        if sees != "text":
            self.image_encoder = self.photo_encoder(width, photo_dropout, pooled=False)
            self.image_norm = nn.LayerNorm(width)

    def start(self, batch: Batch) -> State:
        assert batch.source is not None
        attention_mask = build_padding_mask(batch.source)
        encoder_output = self._encode_source(batch.source, attention_mask)
        context = {
            f"text {index}": layer.project_encoder_output(encoder_output)
            for index, layer in enumerate(self.layers)
        }
        if self.image_encoder is not None:
            image_features = self.image_norm(self.image_encoder(batch.photos))
            for index, layer in enumerate(self.layers):
                assert isinstance(layer, MultimodalLayer)
                context[f"image {index}"] = layer.project_image_features(image_features)
        return State(context | {"mask": attention_mask})

    def hidden(self, batch: Batch, tokens: Tensor) -> Tensor:
        state = self.start(batch)
        if self.training:
            tokens = apply_word_dropout(tokens, self.word_dropout)
        hidden_states = self._add_positions(self.words.embed(tokens))
        for index, layer in enumerate(self.layers):
            hidden_states = layer(hidden_states, _get_cross_attention_cache(state, index))
        return self.norm(hidden_states)

    def advance(self, state: State, tokens: Tensor) -> tuple[Tensor, State]:
        past_length = get_past_length(state.memory)
        embeddings = self.words.embed(tokens)
        positions = build_sinusoidal_positions(past_length + 1, embeddings.shape[2], tokens.device)
        cross_caches = [
            _get_cross_attention_cache(state, index) for index in range(len(self.layers))
        ]
        hidden_states, memory = step_decoder_layers(
            self.layers, embeddings + positions[-1], cross_caches, state.memory
        )
        return self.norm(hidden_states), State(state.context, memory)

    def _encode_source(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Map `input_ids` [batch, length] to the encoder's output [batch, length, width]."""
        if self.training:
            input_ids = apply_word_dropout(input_ids, self.source_dropout)
        shared_ids = self.shared_token_ids[input_ids]
        embeddings = (
            F.embedding(input_ids, self.source_embeddings) * self.source_embeddings.shape[1] ** 0.5
        )
        embeddings = embeddings.addcmul(
            self.words.embed(shared_ids), (shared_ids != PAD)[..., None]
        )
        hidden_states = self._add_positions(embeddings)
        for layer in self.encoder:
            hidden_states = layer(hidden_states, attention_mask)
        return self.source_norm(hidden_states)

    def _add_positions(self, embeddings: Tensor) -> Tensor:
        _, length, width = embeddings.shape
        positions = build_sinusoidal_positions(length, width, embeddings.device)
        return self.dropout(embeddings + positions)


def _get_cross_attention_cache(state: State, layer_index: int) -> CrossAttentionCache:
    context = state.context
    return CrossAttentionCache(
        context[f"text {layer_index}"], context["mask"], context.get(f"image {layer_index}")
    )
