"""Resolving a `style` argument to the models that generate it."""

from functools import lru_cache
from pathlib import Path

from stylecap.data.batch import Schema
from stylecap.data.example import FACTUAL
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.errors import StylecapError, check_choice
from stylecap.files import read_json
from stylecap.inference.model_sequence import ModelSequence
from stylecap.model_files import (
    DEFAULT_RESTYLER,
    MANIFEST_FILE,
    NETWORK_FILE,
    SHIPPED_MODELS,
    list_stage_dirs,
)
from stylecap.models.base import Model
from stylecap.models.model_dir import read_manifest
from stylecap.models.protocols import PromptableRestyler, Restyler
from stylecap.models.serialization import load_model, read_saved_network

# A stage's name is part of its seeds, so renaming this one changes the generated texts.
_ADDED_STAGE = "added style"
_PROMPTED_STYLE = "prompt"
_MAX_PROMPT_CHARACTERS = 1000
# Each restyler holds its own copy of a pretrained model.
_MAX_LOADED_RESTYLERS = 3


class StyleResolver:
    """Finds the models that generate a style, and keeps the most recently used ones loaded.

    Args:
        sequence: The loaded model.
    """

    def __init__(self, sequence: ModelSequence) -> None:
        self.sequence = sequence
        self._load_stage = lru_cache(_MAX_LOADED_RESTYLERS)(_load_stage)

    def resolve(
        self, style: str | Path | None, style_prompt: str | None = None
    ) -> tuple[ModelSequence, str]:
        """Find the models that generate `style`.

        Args:
            style: In order of precedence: a directory from `learn_style`, one of
                `sequence.styles`, or a style of the shipped restyler. None is the plain style, or
                else the first.
            style_prompt: A style in words, instead of `style`.

        Returns:
            `sequence`, or a copy that ends in another restyler, and the style's name in it.
        """
        if style_prompt is not None:
            if style:
                raise StylecapError("Give a style or a style prompt, not both.")
            return self._resolve_style_prompt(style_prompt), _PROMPTED_STYLE
        name = str(style or get_default_style(self.sequence))
        if _is_style_directory(name):
            restyler, config = self._load_restyler(name)
            name = restyler.supported_styles[-1]
        elif name in self.sequence.styles:
            return self.sequence, name
        else:
            check_choice("style", name, {FACTUAL, *self.sequence.styles, *list_shipped_styles()})
            restyler, config = self._load_restyler(SHIPPED_MODELS[DEFAULT_RESTYLER])
        return _append_restyler(self.sequence, restyler, config), name

    def _resolve_style_prompt(self, style_prompt: str) -> ModelSequence:
        if not 0 < len(style_prompt.strip()) <= _MAX_PROMPT_CHARACTERS:
            raise StylecapError(
                f"A style prompt must have 1 to {_MAX_PROMPT_CHARACTERS:,} characters, and this "
                f"one has {len(style_prompt.strip()):,}. Describe the style in a few words."
            )
        restyler, config = self.sequence.last_model, self.sequence.generation_config
        if not isinstance(restyler, PromptableRestyler):
            restyler, config = self._load_restyler(SHIPPED_MODELS[DEFAULT_RESTYLER])
        assert isinstance(restyler, PromptableRestyler)
        return _append_restyler(
            self.sequence, restyler.clone_with_prompt(_PROMPTED_STYLE, style_prompt), config
        )

    def _load_restyler(self, model_dir: str | Path) -> tuple[Model, GenerationConfig]:
        """Load the last stage of `model_dir`."""
        stage_dirs, configs = read_manifest(model_dir)
        *_, (stage, stage_dir) = stage_dirs.items()
        description = str(read_json(stage_dir / NETWORK_FILE))
        model = self._load_stage(stage_dir.absolute(), description)
        if not isinstance(model, Restyler):
            raise StylecapError(f"{model_dir} is not a style. Give a directory from learn-style.")
        return model, configs[stage]


def list_shipped_styles() -> list[str]:
    """List the styles of the shipped restyler, without loading it."""
    *_, stage_dir = list_stage_dirs(SHIPPED_MODELS[DEFAULT_RESTYLER])
    schema = Schema.from_json(read_saved_network(stage_dir).schema_json)
    # A template lists its styles in the schema, and a style_transfer model in the metadata.
    return [style for style in schema.styles if style != FACTUAL] or list(schema.metadata)


def get_default_style(sequence: ModelSequence) -> str:
    """Return the plain style if `sequence` has it, or else its first style."""
    return FACTUAL if FACTUAL in sequence.styles else sequence.styles[0]


def prepend_shipped_captioner(restyler_sequence: ModelSequence) -> ModelSequence:
    """Return the shipped captioner, followed by the restyler of `restyler_sequence`."""
    captioner = ModelSequence.load(None).to(restyler_sequence.device)
    return _append_restyler(
        captioner, restyler_sequence.last_model, restyler_sequence.generation_config
    )


def _is_style_directory(style: str) -> bool:
    return (Path(style).expanduser() / MANIFEST_FILE).exists() or Path(style).name != style


def _load_stage(stage_dir: Path, _description: str) -> Model:
    """Load `stage_dir`. `_description` is a cache key, so that a replaced network is reloaded."""
    return load_model(stage_dir)


def _append_restyler(
    sequence: ModelSequence, restyler: Model, config: GenerationConfig
) -> ModelSequence:
    """Return a copy of `sequence` that ends in `restyler`, instead of any restyler of its own."""
    models = {
        stage: model for stage, model in sequence.models.items() if not isinstance(model, Restyler)
    }
    configs = {stage: sequence.generation_configs[stage] for stage in models}
    return ModelSequence(
        models | {_ADDED_STAGE: restyler.to(sequence.device)}, configs | {_ADDED_STAGE: config}
    )
