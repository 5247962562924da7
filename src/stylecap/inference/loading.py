"""Loading a saved model as the pipeline of its task."""

from pathlib import Path

import torch

from stylecap.errors import check_choice
from stylecap.hardware import get_default_device
from stylecap.inference.captioning import CaptionPipeline
from stylecap.inference.model_sequence import ModelSequence
from stylecap.inference.naming import NamingPipeline
from stylecap.inference.restyling import RestylePipeline
from stylecap.inference.simplification import SimplificationPipeline
from stylecap.inference.translation import TranslationPipeline

type TaskPipeline = (
    CaptionPipeline
    | RestylePipeline
    | TranslationPipeline
    | SimplificationPipeline
    | NamingPipeline
)

_PIPELINE_CLASSES: dict[str, type[TaskPipeline]] = {
    pipeline_class.task: pipeline_class
    for pipeline_class in (
        CaptionPipeline,
        RestylePipeline,
        TranslationPipeline,
        SimplificationPipeline,
        NamingPipeline,
    )
}


def load(
    folder: str | Path | None = None, device: str | torch.device | None = None
) -> TaskPipeline:
    """Load a saved model.

    Args:
        folder: A run directory, its `model/`, a style directory, or a shipped model's name:
            `shipped` (the default), `shipped-small`, `shipped-styles` or `shipped-template`.
        device: By default the fastest available device.

    Returns:
        An instance of the pipeline class for the model's task.
    """
    sequence = ModelSequence.load(folder)
    check_choice("task", sequence.task, _PIPELINE_CLASSES)
    return _PIPELINE_CLASSES[sequence.task](sequence).to(device or get_default_device())
