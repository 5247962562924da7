"""The pipeline of a restyler, such as a style directory."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from stylecap.data.example import FACTUAL, Example
from stylecap.errors import StylecapError, check_number
from stylecap.inference.model_sequence import ModelSequence, select_captioner_overrides
from stylecap.inference.options import (
    Generation,
    StyleOptions,
    ensure_lines,
    reject_options,
    select_generation,
)
from stylecap.inference.pipeline import Pipeline
from stylecap.inference.sentence_batching import map_sentences
from stylecap.inference.style_lookup import StyleResolver, list_shipped_styles
from stylecap.text.books.sentences import split_multiscript_sentences


class RestylePipeline(Pipeline):
    """Rewrites text in a style."""

    task = "restyling"

    def __init__(self, sequence: ModelSequence) -> None:
        super().__init__(sequence)
        self._style_resolver = StyleResolver(sequence)

    @property
    def styles(self) -> list[str]:
        """The names of the model's own styles, and of the shipped ones if it has only `factual`."""
        own_styles = self.sequence.styles
        return [FACTUAL, *list_shipped_styles()] if own_styles == [FACTUAL] else own_styles

    def restyle(
        self,
        captions: Sequence[str],
        style: str | Path | None = None,
        seed: int = 0,
        *,
        style_prompt: str | None = None,
        **options: Unpack[StyleOptions],
    ) -> list[Generation]:
        """Rewrite each caption, sentence by sentence.

        Args:
            captions: English text.
            style: A style name, or a directory from `learn_style`.
            seed: The seed for sampling.
            style_prompt: A style in words, instead of `style`.
            **options: Overrides of the restyler's decode settings, such as `strength=0.5`.

        Returns:
            A text for each caption. With `n_best` above 1, a list of texts for each, best first.
        """
        return list(
            self.stream_restyle(captions, style, seed, style_prompt=style_prompt, **options)
        )

    def stream_restyle(
        self,
        captions: Sequence[str],
        style: str | Path | None = None,
        seed: int = 0,
        *,
        style_prompt: str | None = None,
        **options: Unpack[StyleOptions],
    ) -> Iterator[Generation]:
        """As `restyle`, but yield the results in order while later ones are still undecoded."""
        if style is None and style_prompt is None:
            raise StylecapError("Give --style or --style-prompt; in Python, style or style_prompt.")
        sequence, style = self.configure_style(style, options, style_prompt)
        check_can_restyle(sequence, style)
        reject_options(select_captioner_overrides(options, is_factual=False), "restyle")
        results = restyle_lines(sequence, ensure_lines(captions), style, seed)
        return (select_generation(texts, options) for texts in results)

    def configure_style(
        self, style: str | Path | None, options: Mapping[str, Any], style_prompt: str | None = None
    ) -> tuple[ModelSequence, str]:
        """Return the models that generate `style` with `options` applied, and the style's name."""
        sequence, style = self._style_resolver.resolve(style, style_prompt)
        if sequence.styles == [FACTUAL]:
            # A plain caption is the same at every strength of the shipped styles.
            check_number("strength", options.get("strength") or 0, 0, 1)
            options = {name: value for name, value in options.items() if name != "strength"}
        return sequence.apply_overrides(options, style), style


def check_can_restyle(sequence: ModelSequence, style: str) -> None:
    """Raise `StylecapError` if `sequence` generates `style` only from an image."""
    if style != FACTUAL and not sequence.ends_in_restyler:
        raise StylecapError(
            f"style={style!r} requires a restyler stage; this model generates it only from "
            "images. Use the shipped model, or a run of experiment=style_transfer."
        )


def restyle_lines(
    sequence: ModelSequence, lines: Sequence[str], style: str, seed: int
) -> Iterator[list[str]]:
    """Yield each line's rewrites, best first."""

    def restyle_batch(examples: Sequence[Example]) -> list[list[str]]:
        return [output.texts for output in sequence.restyle(examples, style, seed)]

    examples_by_line = [
        [Example(sentence, source=sentence) for sentence in split_multiscript_sentences(line)]
        for line in lines
    ]
    batch_size = sequence.generation_config.batch_size
    return map_sentences(examples_by_line, restyle_batch, batch_size, "Restyling")
