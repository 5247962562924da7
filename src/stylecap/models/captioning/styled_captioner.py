"""The Transformer captioner, conditioned on a style embedding."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from stylecap.data.batch import Batch, Schema
from stylecap.data.example import FACTUAL
from stylecap.decoding.function_decoder import FunctionDecoder
from stylecap.decoding.generation_config import TRAINING_STRENGTH, GenerationConfig
from stylecap.decoding.guided import GuidedDecoder
from stylecap.decoding.protocol import State
from stylecap.decoding.search import Hypothesis, search_hypotheses
from stylecap.models.captioning.transformer import TransformerCaptioner

# See `GuidedDecoder`.
_MAX_GUIDANCE_GAIN = 3.0


class StyledCaptioner(TransformerCaptioner):
    """Styles share all weights but one embedding, so factual captions train every style.

    Args:
        **settings: The arguments of `TransformerCaptioner`.
    """

    model_type = "styled_captioner"
    supports_cuda_graphs = True

    def __init__(self, schema: Schema, **settings: Any) -> None:
        super().__init__(schema, **settings)
        if schema.styles[0] != FACTUAL:
            raise self.build_input_error("factual captions as well as the styled ones")
        self.style_embeddings = nn.Embedding(
            len(schema.styles), self.global_projection.out_features
        )
        nn.init.normal_(self.style_embeddings.weight, std=0.3)

    @classmethod
    def list_controls(cls) -> tuple[str, ...]:
        return ("strength",)

    def start(self, batch: Batch) -> State:
        context = super().start(batch).context
        global_context = context["global_context"] + self.style_embeddings(batch.style)[:, None]
        return State(context | {"global_context": global_context})

    def generate(
        self, batch: Batch, settings: GenerationConfig, seeds: Sequence[int]
    ) -> list[list[Hypothesis]]:
        if settings.strength is None or not batch.style.any():
            return search_hypotheses(self, batch, settings, seeds)
        factual_decoder = FunctionDecoder(
            lambda styled_batch: self.start(
                styled_batch._replace(style=torch.zeros_like(styled_batch.style))
            ),
            self.step,
        )
        guidance_weight = settings.strength / TRAINING_STRENGTH
        guided_decoder = GuidedDecoder(factual_decoder, self, guidance_weight, _MAX_GUIDANCE_GAIN)
        return search_hypotheses(guided_decoder, batch, settings, seeds)
