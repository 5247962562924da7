"""Loading the input and the model of an inference command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal, overload

from stylecap.errors import StylecapError
from stylecap.process import import_lightning_lazily

if TYPE_CHECKING:
    from stylecap.inference.captioning import CaptionPipeline
    from stylecap.inference.naming import NamingPipeline
    from stylecap.inference.pipeline import Pipeline
    from stylecap.inference.restyling import RestylePipeline
    from stylecap.inference.simplification import SimplificationPipeline
    from stylecap.inference.translation import TranslationPipeline

# For each task: its command, which is also its pipeline's method, and an experiment to train.
_TASK_USAGE = {
    "captioning": ("caption", "captioner"),
    "restyling": ("restyle", "style_transfer"),
    "translation": ("translate", "translator"),
    "simplification": ("simplify", "simplifier"),
    "naming": ("name", "naming"),
}


def read_input_lines(file: Path | None) -> list[str]:
    """Read the lines of `file`, or by default of stdin."""
    from stylecap.files import decode_lines, read_lines

    return read_lines(file) if file else decode_lines(sys.stdin.buffer.read(), "The input")


@overload
def load_pipeline(model_dir: Path | None, task: Literal["captioning"]) -> CaptionPipeline: ...
@overload
def load_pipeline(model_dir: Path | None, task: Literal["restyling"]) -> RestylePipeline: ...
@overload
def load_pipeline(model_dir: Path | None, task: Literal["translation"]) -> TranslationPipeline: ...
@overload
def load_pipeline(
    model_dir: Path | None, task: Literal["simplification"]
) -> SimplificationPipeline: ...
@overload
def load_pipeline(model_dir: Path | None, task: Literal["naming"]) -> NamingPipeline: ...
def load_pipeline(model_dir: Path | None, task: str) -> Pipeline:
    """Load `model_dir`, or by default the shipped model, and check that it supports `task`."""
    import_lightning_lazily()
    from stylecap.inference.loading import load

    pipeline = load(model_dir)
    if (task, pipeline.task) == ("captioning", "restyling"):
        from stylecap.inference.captioning import CaptionPipeline
        from stylecap.inference.style_lookup import prepend_shipped_captioner

        return CaptionPipeline(prepend_shipped_captioner(pipeline.sequence))
    command, experiment = _TASK_USAGE[task]
    if not hasattr(pipeline, command):
        supported_command, _ = _TASK_USAGE[pipeline.task]
        raise StylecapError(
            f"{model_dir or 'The shipped model'} is a {pipeline.task} model, and does not "
            f"{command}. Use `stylecap {supported_command}`, or give --model a run of "
            f"experiment={experiment}."
        )
    return pipeline
