"""A small Transformer decoder over a grid of image features."""

import torch
from torch import Tensor, nn

from stylecap.constraints import (
    Probability,
    validate_arguments,
)
from stylecap.data.batch import Batch, Schema
from stylecap.decoding.protocol import State
from stylecap.models.writer import Writer
from stylecap.nn.dropout import Dropout
from stylecap.nn.transformer import (
    CrossAttentionCache,
    DecoderLayer,
    build_sinusoidal_positions,
    get_past_length,
    step_decoder_layers,
)
from stylecap.nn.words import Words, apply_word_dropout


class TransformerCaptioner(Writer):
    """Cross-attends to the grid, and adds the pooled vector to each input for faster training.

    Args:
        width: The hidden size.
        feedforward: The inner size of the feed-forward layers.
        photo_dropout: The dropout probability of image features.
        word_dropout: The probability of masking a decoder input token in training.
    """

    model_type = "captioner"
    supports_cuda_graphs = True

    @validate_arguments("model")
    def __init__(
        self,
        schema: Schema,
        width: int,
        layers: int,
        heads: int,
        feedforward: int,
        dropout: float,
        photo_dropout: float,
        word_dropout: Probability,
        label_smoothing: float,
    ) -> None:
        super().__init__(schema)
        self.word_dropout = word_dropout
        self.image_encoder = self.photo_encoder(width, photo_dropout, pooled=False)
        self.position_embeddings = nn.Parameter(
            0.1 * torch.randn(self.image_encoder.positions, width)
        )
        self.image_norm = nn.LayerNorm(width)
        self.global_projection = nn.Linear(width, width)
        self.words = Words(len(schema.target), width, None, label_smoothing)
        self.layers = [DecoderLayer(width, heads, feedforward, dropout) for _ in range(layers)]
        self.decoder_layers = nn.ModuleList(self.layers)
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout(dropout)

    def start(self, batch: Batch) -> State:
        encoded = self.image_norm(self.image_encoder(batch.photos) + self.position_embeddings)
        context = {
            str(index): layer.project_encoder_output(encoded)
            for index, layer in enumerate(self.layers)
        }
        return State(context | {"global_context": self.global_projection(encoded[:, :1])})

    def hidden(self, batch: Batch, tokens: Tensor) -> Tensor:
        context = self.start(batch).context
        if self.training:
            # Word dropout makes the model rely on the image rather than on its language prior.
            tokens = apply_word_dropout(tokens, self.word_dropout)
        hidden_states = self.words.embed(tokens)
        hidden_states = self.dropout(
            hidden_states
            + context["global_context"]
            + build_sinusoidal_positions(
                hidden_states.shape[1], hidden_states.shape[2], hidden_states.device
            )
        )
        for index, layer in enumerate(self.layers):
            hidden_states = layer(hidden_states, CrossAttentionCache(context[str(index)]))
        return self.norm(hidden_states)

    def advance(self, state: State, tokens: Tensor) -> tuple[Tensor, State]:
        past_length = get_past_length(state.memory)
        hidden_states = self.words.embed(tokens) + state.context["global_context"]
        hidden_states = (
            hidden_states
            + build_sinusoidal_positions(
                past_length + 1, hidden_states.shape[2], hidden_states.device
            )[-1]
        )
        cross_caches = [
            CrossAttentionCache(state.context[str(index)]) for index in range(len(self.layers))
        ]
        hidden_states, memory = step_decoder_layers(
            self.layers, hidden_states, cross_caches, state.memory
        )
        return self.norm(hidden_states), State(state.context, memory)
