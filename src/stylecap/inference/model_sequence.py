"""A sequence of models in which each stage's output is the next stage's source."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from stylecap.data.batch import Batch
from stylecap.data.example import FACTUAL, Example
from stylecap.decoding.generation_config import GenerationConfig
from stylecap.errors import StylecapError, check_choice
from stylecap.models.base import Model
from stylecap.models.model_dir import read_manifest
from stylecap.models.protocols import (
    Controllable,
    CustomDecoding,
    Explainable,
    Explanation,
    Restyler,
    WordDetector,
)
from stylecap.models.serialization import load_model
from stylecap.progress import log
from stylecap.text.words import detokenize_text

# Decode settings that apply to the last stage even if it copies its input.
_LAST_STAGE_SETTINGS = frozenset(["strength", "controls", "batch_size"])
# A restyler's constraints determine its length and its repeats, so these apply to the captioner.
_CAPTIONER_SETTINGS = frozenset(["min_length", "max_length", "no_repeat_ngram", "no_stutter"])


@dataclass
class GenerationOutput:
    """The hypotheses for one example.

    Attributes:
        texts: The hypotheses, best first.
        scores: The score of each hypothesis.
        pretokenized_text: The best hypothesis in the model's own tokens.
        detected_words: Each word detector's top word, by the detector's name.
        stage_outputs: The best hypothesis of each earlier stage, by the stage's name.
    """

    texts: list[str]
    scores: list[float]
    pretokenized_text: str = ""
    detected_words: dict[str, str] = field(default_factory=dict)
    stage_outputs: dict[str, str] = field(default_factory=dict)


@dataclass
class ModelSequence:
    """The stages of a saved model, in order.

    Attributes:
        models: Each stage's model, by the stage's name.
        generation_configs: Each stage's decode settings.
        factual_captioner_config: If set, the decode settings of the stage before a restyler, for
            the styles in which the restyler is skipped.
    """

    models: dict[str, Model]
    generation_configs: dict[str, GenerationConfig]
    factual_captioner_config: GenerationConfig | None = None

    @classmethod
    def load(cls, model_dir: str | Path | None) -> Self:
        """Load every stage of `model_dir` on the CPU. None selects the shipped captioner."""
        stage_dirs, generation_configs = read_manifest(model_dir)
        models = {stage: load_model(stage_dir) for stage, stage_dir in stage_dirs.items()}
        return cls(models, generation_configs)

    @property
    def first_model(self) -> Model:
        return next(iter(self.models.values()))

    @property
    def last_model(self) -> Model:
        return self.models[self.last_stage]

    @property
    def last_stage(self) -> str:
        return next(reversed(self.models))

    @property
    def task(self) -> str:
        """The last model's task. A captioner followed by a restyler is still a captioner."""
        is_captioner = self.last_model.task_name == "restyling" and len(self.models) > 1
        return "captioning" if is_captioner else self.last_model.task_name

    @property
    def styles(self) -> list[str]:
        return list(self.last_model.supported_styles)

    @property
    def generation_config(self) -> GenerationConfig:
        """The last stage's decode settings."""
        return self.generation_configs[self.last_stage]

    @property
    def ends_in_restyler(self) -> bool:
        return isinstance(self.last_model, Restyler)

    @property
    def supports_strength(self) -> bool:
        return "strength" in _list_controls(type(self.last_model))

    @property
    def requires_images(self) -> bool:
        schema = self.first_model.schema
        return bool(self.first_model.image_encoders or (schema.backbone and not schema.source))

    @property
    def device(self) -> torch.device:
        return self.first_model.device

    def to(self, device: torch.device) -> Self:
        """Move every model to `device`, in place."""
        for model in self.models.values():
            model.to(device)
        return self

    def is_restyler_skipped(self, style: str) -> bool:
        """Return whether the last stage is a restyler that copies its input in `style`."""
        return self.ends_in_restyler and (style == FACTUAL or self.generation_config.strength == 0)

    def apply_overrides(self, overrides: Mapping[str, Any], style: str) -> Self:
        """Return a copy in which each override applies to the stage that reads it in `style`."""
        *earlier_stages, last_stage = self.models
        configs = dict(self.generation_configs)
        captioner_overrides = {}
        if self.ends_in_restyler and earlier_stages:
            strength = overrides.get("strength", self.generation_config.strength)
            is_factual = style == FACTUAL or strength == 0
            captioner_overrides = select_captioner_overrides(overrides, is_factual)
            captioner_stage = earlier_stages[-1]
            configs[captioner_stage] = configs[captioner_stage].apply_overrides(captioner_overrides)
        configs[last_stage] = self.generation_config.apply_overrides(
            {name: value for name, value in overrides.items() if name not in captioner_overrides}
        )
        check_generation_config(type(self.last_model), configs[last_stage])
        return replace(self, generation_configs=configs)

    def generate(
        self,
        examples: Sequence[Example],
        image_features: Tensor | None,
        styles: Sequence[str],
        seed: int,
    ) -> dict[str, list[GenerationOutput]]:
        """Run one batch through every stage. The styles share the earlier stages' outputs.

        Args:
            examples: The batch's examples.
            image_features: Shape [examples, ...], or None for a text-only model.
            styles: The styles to generate in the last stage.
            seed: Combined with each example's ID, so that sampling is independent of batching.

        Returns:
            For each style, an output for each example.
        """
        cached_outputs: dict[bool, dict[str, list[GenerationOutput]]] = {}
        results = {}
        for style in styles:
            is_factual = self.factual_captioner_config is not None and self.is_restyler_skipped(
                style
            )
            if is_factual not in cached_outputs:
                cached_outputs[is_factual] = self._run_earlier_stages(
                    examples, image_features, seed, is_factual
                )
            earlier_outputs = cached_outputs[is_factual]
            previous_outputs = next(reversed(earlier_outputs.values()), [])
            outputs = self._run_last_stage(examples, previous_outputs, image_features, style, seed)
            for index, output in enumerate(outputs):
                output.stage_outputs = {
                    stage: stage_outputs[index].texts[0]
                    for stage, stage_outputs in earlier_outputs.items()
                }
            results[style] = outputs
        return results

    @torch.no_grad()
    def restyle(self, examples: Sequence[Example], style: str, seed: int) -> list[GenerationOutput]:
        """Rewrite each example's source, a detokenized sentence, with the last stage.

        A sentence is copied in the plain style, and if the restyler rejects all its candidates.
        """
        sentences = [example.source or "" for example in examples]
        outputs = [GenerationOutput([sentence], [0.0]) for sentence in sentences]
        restyler = self.last_model
        if not isinstance(restyler, Restyler) or self.is_restyler_skipped(style):
            return outputs
        seeds = _derive_seeds(seed, self.last_stage, style, examples)
        rewrites = restyler.restyle(sentences, style, self.generation_config, seeds)
        for index, (sentence, candidates) in enumerate(zip(sentences, rewrites, strict=True)):
            if candidates:
                texts = [text for text, _ in candidates]
                outputs[index] = GenerationOutput(texts, [score for _, score in candidates])
            else:
                log.warning(
                    "Kept the plain sentence %r: the restyler rejected every candidate in style=%r",
                    sentence,
                    style,
                )
        return outputs

    @torch.no_grad()
    def explain_output(
        self, example: Example, image_features: Tensor | None, style: str, output: GenerationOutput
    ) -> Explanation:
        """Return the last stage's explanation of `output`, which is empty if it has none."""
        model = self.last_model
        if not isinstance(model, Explainable):
            return Explanation()
        source = next(reversed(output.stage_outputs.values()), example.source)
        examples = [replace(example, source=source)]
        batch = _build_batch(model, examples, image_features, style, [output.pretokenized_text])
        return next(iter(model.explain_outputs(batch)), Explanation())

    def _run_earlier_stages(
        self,
        examples: Sequence[Example],
        image_features: Tensor | None,
        seed: int,
        is_factual: bool,
    ) -> dict[str, list[GenerationOutput]]:
        *stages, _ = self.models
        configs = dict(self.generation_configs)
        if is_factual and self.factual_captioner_config:
            configs[stages[-1]] = self.factual_captioner_config
        outputs = {}
        for stage in stages:
            style = self.models[stage].supported_styles[0]
            outputs[stage] = self._run_stage(
                stage, configs[stage], examples, image_features, style, seed
            )
            examples = _replace_sources(examples, outputs[stage])
        return outputs

    def _run_last_stage(
        self,
        examples: Sequence[Example],
        previous_outputs: list[GenerationOutput],
        image_features: Tensor | None,
        style: str,
        seed: int,
    ) -> list[GenerationOutput]:
        if previous_outputs:
            examples = _replace_sources(examples, previous_outputs)
        if not self.ends_in_restyler:
            return self._run_stage(
                self.last_stage, self.generation_config, examples, image_features, style, seed
            )
        if previous_outputs and self.is_restyler_skipped(style):
            return [
                GenerationOutput(
                    [detokenize_text(text) for text in previous.texts],
                    previous.scores if len(previous.texts) > 1 else [0.0],
                )
                for previous in previous_outputs
            ]
        examples = [
            replace(example, source=detokenize_text(example.source or "")) for example in examples
        ]
        return self.restyle(examples, style, seed)

    @torch.no_grad()
    def _run_stage(
        self,
        stage: str,
        config: GenerationConfig,
        examples: Sequence[Example],
        image_features: Tensor | None,
        style: str,
        seed: int,
    ) -> list[GenerationOutput]:
        model = self.models[stage]
        batch = _build_batch(model, examples, image_features, style)
        hypotheses = model.generate_text(batch, config, _derive_seeds(seed, stage, style, examples))
        detections = model.detect_words(batch) if isinstance(model, WordDetector) else {}
        return [
            GenerationOutput(
                texts=[self._postprocess_text(model, text, style, example) for text, _ in ranked],
                scores=[score for _, score in ranked],
                pretokenized_text=ranked[0][0],
                detected_words={detector: words[index] for detector, words in detections.items()},
            )
            for index, (example, ranked) in enumerate(zip(examples, hypotheses, strict=True))
        ]

    def _postprocess_text(self, model: Model, text: str, style: str, example: Example) -> str:
        """Detokenize the final output. An earlier stage passes its tokens on unchanged."""
        if languages := model.schema.languages:
            return languages.postprocess_output(text, style, example.source or "")
        return model.format_output(text) if model is self.last_model else text


def select_captioner_overrides(overrides: Mapping[str, Any], is_factual: bool) -> dict[str, Any]:
    """Return the decode overrides that apply to the stage before a restyler.

    Args:
        overrides: Decode settings by name.
        is_factual: Whether the restyler is skipped, so that the captioner generates the final text.
    """
    names = overrides.keys() - _LAST_STAGE_SETTINGS if is_factual else _CAPTIONER_SETTINGS
    return {name: value for name, value in overrides.items() if name in names}


def check_generation_config(model_class: type[Model], config: GenerationConfig) -> None:
    """Raise `StylecapError` if `config` has a setting that the model ignores."""
    if issubclass(model_class, CustomDecoding):
        model_class.check_generation_config(config)
    supported = _list_controls(model_class)
    ratio_controls = [name for name in supported if name != "strength"]
    for name in config.controls:
        if not ratio_controls:
            raise StylecapError(f"This model has no {name} control. Use experiment=simplifier.")
        check_choice("control", name, ratio_controls)
    if config.strength is not None and "strength" not in supported:
        raise StylecapError(
            f"This model does not support strength={config.strength}. Remove the setting, or use "
            "experiment=semstyle_plus."
        )


def _list_controls(model_class: type[Model]) -> tuple[str, ...]:
    return model_class.list_controls() if issubclass(model_class, Controllable) else ()


def _derive_seeds(seed: int, stage: str, style: str, examples: Sequence[Example]) -> list[int]:
    keys = (f"{seed} {stage} {style} {example.id}" for example in examples)
    return [zlib.crc32(key.encode(errors="replace")) for key in keys]


def _replace_sources(
    examples: Sequence[Example], outputs: Sequence[GenerationOutput]
) -> list[Example]:
    return [
        replace(example, source=output.texts[0])
        for example, output in zip(examples, outputs, strict=True)
    ]


def _build_batch(
    model: Model,
    examples: Sequence[Example],
    image_features: Tensor | None,
    style: str,
    targets: Sequence[str] = (),
) -> Batch:
    if languages := model.schema.languages:
        examples = [
            replace(example, source=languages.preprocess_source(example.source or ""))
            for example in examples
        ]
    examples = [replace(example, style=style) for example in examples]
    batch = model.schema.build_batch(examples, None, targets)
    return batch._replace(photos=image_features).to(model.device)
