"""An ensemble of decoders: each token's probability is the mean of the members' probabilities."""

import math
from functools import reduce
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from stylecap.data.batch import Batch, Schema
from stylecap.data.datamodule import TaskDataModule
from stylecap.decoding.protocol import State
from stylecap.models.base import Model
from stylecap.models.protocols import Explainable, Explanation
from stylecap.models.serialization import build_model


class Ensemble(Model):
    """Decodes with several models that share one schema.

    Args:
        schema: The schema of every member.
        members: The config of each member.
    """

    model_type: ClassVar[str] = "ensemble"
    supports_cuda_graphs = True

    def __init__(self, schema: Schema, members: list[dict[str, Any]]) -> None:
        super().__init__(schema)
        self.members = [build_model(member, schema) for member in members]
        self.networks = nn.ModuleList(self.members)

    @classmethod
    def build_config(cls, members: list[dict[str, Any]]) -> dict[str, Any]:
        """Return the config of an ensemble whose members have the configs `members`."""
        return {"_target_": f"{cls.__module__}.{cls.__name__}", "members": members}

    @property
    def task_name(self) -> str:
        return self.members[0].task_name

    @property
    def architecture_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {}
        for member in self.members:
            settings |= member.architecture_settings
        return settings | {"copies": len(self.members)}

    def format_output(self, text: str) -> str:
        return self.members[0].format_output(text)

    def prepare_from_data(self, data: TaskDataModule) -> None:
        for member in self.members:
            member.prepare_from_data(data)

    def loss(self, batch: Batch) -> Tensor:
        """Average the members' own losses, so that they train independently."""
        return torch.stack([member.loss(batch) for member in self.members]).mean()

    def explain_outputs(self, batch: Batch) -> list[Explanation]:
        """Return the first member's explanations, if it has any."""
        first_member = self.members[0]
        return first_member.explain_outputs(batch) if isinstance(first_member, Explainable) else []

    def start(self, batch: Batch) -> State:
        return State.from_members([member.start(batch) for member in self.members])

    def step(self, state: State, tokens: Tensor) -> tuple[Tensor, State]:
        outputs = [
            member.step(state.get_member_state(index), tokens)
            for index, member in enumerate(self.members)
        ]
        log_probs, states = zip(*outputs, strict=True)
        mean_log_probs = reduce(torch.logaddexp, log_probs) - math.log(len(outputs))
        return mean_log_probs, State.from_members(states)
