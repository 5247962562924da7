"""Show, Attend and Tell (Xu et al. 2015), with soft attention."""

from typing import Any

import torch
from torch import Tensor, nn

from stylecap.constraints import (
    NonNegativeFloat,
    validate_arguments,
)
from stylecap.data.batch import Batch, Schema
from stylecap.decoding.protocol import State
from stylecap.models.protocols import Explanation
from stylecap.models.writer import Writer, get_decoder_input_ids
from stylecap.nn.attention import AdditiveAttention
from stylecap.nn.dropout import Dropout
from stylecap.nn.recurrent import apply_lstm_cell
from stylecap.nn.words import Words
from stylecap.text.tokenizers.vocabulary import PAD


class ShowAttendTell(Writer):
    """An LSTM with gated soft attention over the feature grid, and a deep output layer.

    Args:
        embedding: The size of word embeddings and of projected image features.
        hidden: The LSTM's hidden size.
        attention: The hidden size of the additive attention.
        coverage: The weight of the doubly stochastic penalty, on grid cells whose attention
            weights over the caption do not sum to 1.
        photo_dropout: The dropout probability of image features.
    """

    model_type = "show_attend_tell"
    supports_cuda_graphs = True

    @validate_arguments("model")
    def __init__(
        self,
        schema: Schema,
        embedding: int,
        hidden: int,
        attention: int,
        coverage: NonNegativeFloat,
        dropout: float,
        photo_dropout: float,
        label_smoothing: float,
    ) -> None:
        super().__init__(schema)
        self.coverage = coverage
        self.image_encoder = self.photo_encoder(embedding, photo_dropout, pooled=False)
        self.image_norm = nn.LayerNorm(embedding)
        self.initial_state_projection = nn.Linear(embedding, 2 * hidden)
        self.words = Words(len(schema.target), embedding, embedding, label_smoothing)
        self.attention = AdditiveAttention(hidden, embedding, attention)
        self.gate = nn.Linear(hidden, 1)
        # Separate layers, so that the input gates of a whole caption take one matmul.
        self.input_gates = nn.Linear(embedding, 4 * hidden)
        self.recurrent_gates = nn.Linear(hidden + embedding, 4 * hidden, bias=False)
        nn.init.constant_(self.input_gates.bias[hidden : 2 * hidden], 2)
        self.deep_output = nn.Linear(hidden + embedding, embedding)
        self.dropout = Dropout(dropout)

    @property
    def architecture_settings(self) -> dict[str, Any]:
        settings = super().architecture_settings
        return {key: value for key, value in settings.items() if key != "coverage"}

    def start(self, batch: Batch) -> State:
        encoded = self.image_norm(self.image_encoder(batch.photos))
        output, cell = self.initial_state_projection(encoded[:, :1]).tanh().chunk(2, 2)
        # Without a feature grid, attend to the pooled vector.
        grid_features = encoded[:, 1:] if encoded.shape[1] > 1 else encoded
        context = {"values": grid_features, "keys": self.attention.keys(grid_features)}
        return State(context, {"output": output, "cell": cell})

    def advance(self, state: State, tokens: Tensor) -> tuple[Tensor, State]:
        word_embeddings = self.words.embed(tokens)
        step_features, _, state = self._run_attention_step(state, self.input_gates(word_embeddings))
        return self._compute_deep_output(step_features, word_embeddings), state

    def hidden(self, batch: Batch, tokens: Tensor) -> Tensor:
        return self._run_decoder(batch, tokens)[0]

    def loss(self, batch: Batch) -> Tensor:
        assert batch.target is not None
        hidden, weights = self._run_decoder(batch, get_decoder_input_ids(batch))
        total_attention = (weights * (batch.target != PAD)[..., None]).sum(1)
        coverage = self.coverage if self.training else 0.0
        penalty = coverage * (1 - total_attention).square().sum()
        return self.words.loss(hidden, batch.target) + penalty

    def explain_outputs(self, batch: Batch) -> list[Explanation]:
        """Return the attention map of each word of `batch.target`."""
        assert batch.target is not None
        weights = self._run_decoder(batch, get_decoder_input_ids(batch))[1].tolist()
        texts = map(self.schema.target.decode, batch.target.tolist())
        return [
            Explanation(attention_maps=list(zip(text.split(), rows, strict=False)))
            for text, rows in zip(texts, weights, strict=True)
        ]

    def _run_decoder(self, batch: Batch, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Return hidden states [batch, length, embedding] and attention [batch, length, cells]."""
        word_embeddings = self.dropout(self.words.embed(tokens))
        state, steps = self.start(batch), []
        for gates in self.input_gates(word_embeddings).split(1, 1):
            *step_outputs, state = self._run_attention_step(state, gates)
            steps.append(step_outputs)
        step_features, weights = (torch.cat(parts, 1) for parts in zip(*steps, strict=True))
        return self._compute_deep_output(step_features, word_embeddings), weights

    def _run_attention_step(self, state: State, gates: Tensor) -> tuple[Tensor, Tensor, State]:
        """Return the LSTM output joined to the visual context, the attention, and the state."""
        output, cell = state.memory["output"], state.memory["cell"]
        weights = self.attention(output, state.context["keys"])
        visual_context = self.gate(output).sigmoid() * (weights @ state.context["values"])
        output, cell = apply_lstm_cell(
            gates + self.recurrent_gates(torch.cat([output, visual_context], 2)), cell
        )
        next_state = State(state.context, {"output": output, "cell": cell})
        return torch.cat([output, visual_context], 2), weights, next_state

    def _compute_deep_output(self, step_features: Tensor, word_embeddings: Tensor) -> Tensor:
        return self.dropout(
            (self.deep_output(self.dropout(step_features)) + word_embeddings).tanh()
        )
