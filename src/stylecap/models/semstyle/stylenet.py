"""StyleNet (Gan et al. 2017), as reimplemented for books in Mathews §6.4.2."""

from typing import Any

import torch
from torch import Tensor, nn

from stylecap.constraints import NonNegativeFloat, validate_arguments
from stylecap.data.batch import Batch, Schema
from stylecap.data.example import FACTUAL
from stylecap.decoding.protocol import State
from stylecap.models.base import Model
from stylecap.nn.dropout import Dropout
from stylecap.nn.recurrent import apply_lstm_cell
from stylecap.nn.words import Words, shifted


class StyleNet(Model):
    """An LSTM whose input matrix at each gate is factored as U S V. Only S is style-specific.

    The first input is the image for a caption, and noise for a styled sentence.

    Args:
        embedding: The size of word embeddings, and of S.
        hidden: The LSTM's hidden size.
        photo_dropout: The dropout probability of image features.
        noise: The standard deviation of a styled sentence's first input. The image embedding that
            replaces it in decoding is normalized to about 1.
    """

    model_type = "stylenet"

    stacks_of_matrices = ("u", "s", "v")

    @validate_arguments("model")
    def __init__(
        self,
        schema: Schema,
        embedding: int,
        hidden: int,
        dropout: float,
        photo_dropout: float,
        noise: NonNegativeFloat = 0.01,
    ) -> None:
        super().__init__(schema)
        self.noise_std = noise
        self.image_encoder = self.photo_encoder(embedding, photo_dropout, pooled=True)
        self.image_norm = nn.LayerNorm(embedding)
        self.words = Words(len(schema.target), embedding, hidden, smoothing=0)
        self.v = nn.Parameter(torch.randn(4, embedding, embedding) * embedding**-0.5)
        self.s = nn.Parameter(torch.eye(embedding).repeat(len(schema.styles), 4, 1, 1))
        self.u = nn.Parameter(torch.randn(4, hidden, embedding) * (3 * embedding) ** -0.5)
        self.recurrent = nn.Linear(hidden, 4 * hidden)
        # A positive forget-gate bias retains the image input over many steps.
        nn.init.constant_(self.recurrent.bias[hidden : 2 * hidden], 2)
        self.dropout = Dropout(dropout)

    @property
    def architecture_settings(self) -> dict[str, Any]:
        return {
            key: value for key, value in super().architecture_settings.items() if key != "noise"
        }

    def loss(self, batch: Batch) -> Tensor:
        assert batch.target is not None
        word_embeddings = self.dropout(self.words.embed(shifted(batch.target)))
        first_input = self.noise_std * torch.randn_like(word_embeddings[:, :1])
        if batch.photos is not None:
            first_input[batch.style == self.schema.styles.index(FACTUAL)] = self._encode_images(
                batch
            ).float()
        state, outputs = None, []
        for gates in self._compute_input_gates(
            torch.cat([first_input, word_embeddings], 1), batch.style
        ).unbind(1):
            state = self._run_lstm_step(gates, state)
            outputs.append(state[0])
        return self.words.loss(self.dropout(torch.stack(outputs[1:], 1)), batch.target)

    def start(self, batch: Batch) -> State:
        output, cell = self._run_lstm_step(
            self._compute_input_gates(self._encode_images(batch), batch.style), None
        )
        return State({"style": batch.style}, {"output": output, "cell": cell})

    def step(self, state: State, tokens: Tensor) -> tuple[Tensor, State]:
        gates = self._compute_input_gates(self.words.embed(tokens), state.context["style"])
        output, cell = self._run_lstm_step(gates, (state.memory["output"], state.memory["cell"]))
        return self.words.log_probs(output), State(state.context, {"output": output, "cell": cell})

    def _encode_images(self, batch: Batch) -> Tensor:
        return self.image_norm(self.image_encoder(batch.photos))

    def _compute_input_gates(self, inputs: Tensor, styles: Tensor) -> Tensor:
        """Project `inputs` [batch, length or hypotheses, embedding] to the four gates."""
        gates = inputs.new_empty(*inputs.shape[:2], self.recurrent.out_features)
        for style in styles.unique():
            matrix = (self.u @ self.s[style] @ self.v).flatten(0, 1)
            gates[styles == style] = (inputs[styles == style] @ matrix.T).to(inputs.dtype)
        return gates

    def _run_lstm_step(
        self, gates: Tensor, state: tuple[Tensor, Tensor] | None
    ) -> tuple[Tensor, Tensor]:
        if state is None:
            zeros = torch.zeros_like(gates.chunk(4, -1)[0])
            state = zeros, zeros
        output, cell = state
        return apply_lstm_cell(gates + self.recurrent(output), cell)
