"""Generating a session's results one at a time, with a pipeline's `caption` and `restyle`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path

from stylecap.cli.serve.session import Request, Result, Session
from stylecap.data.example import FACTUAL
from stylecap.decoding.generation_config import TRAINING_STRENGTH
from stylecap.errors import StylecapError
from stylecap.inference.captioning import CaptionPipeline
from stylecap.inference.options import StyleOptions
from stylecap.model_files import DEFAULT_RESTYLER, SHIPPED_MODELS
from stylecap.models.model_dir import read_manifest
from stylecap.progress import log

_PRESELECTED_STYLE_COUNT = 3
_MAX_WARNINGS = 1000


class ResultGenerator:
    """Generates the results of every session. Its methods must not run concurrently.

    Args:
        pipeline: The loaded model.
        added_styles: Style names or directories, as `--style` takes them.

    Attributes:
        factual_style: The style of a caption for which none is given.
        styles: The other styles: `added_styles`, then the model's own.
        preselected_styles: `added_styles`, filled up with the model's first styles.
        default_strength: The saved strength, or None if no style supports a strength.
        has_loaded_styles: Whether a styled result was generated. The first one loads the restyler.
    """

    def __init__(self, pipeline: CaptionPipeline, added_styles: Sequence[str]) -> None:
        self._pipeline = pipeline
        _, self.factual_style = pipeline.configure_style(None, {})
        self.styles = [
            style
            for style in dict.fromkeys([*added_styles, *pipeline.styles])
            if style not in (FACTUAL, self.factual_style)
        ]
        self.preselected_styles = self.styles[: max(_PRESELECTED_STYLE_COUNT, len(added_styles))]
        self.default_strength = _find_default_strength(pipeline, added_styles)
        self.has_loaded_styles = False

    def generate_next(self, session: Session) -> bool:
        """Store the first pending result of `session`. Return False if none was pending."""
        entries = session.list_results()
        request = next((request for request, result in entries if result is None), None)
        if request is None:
            return False
        _, factual_result = entries[0]
        try:
            if factual_result is None:
                result = self._generate_factual(request.source)
            else:
                result = self._generate_styled(request, factual_result.texts[0])
        except StylecapError as error:
            result = Result(message=str(error))
        # The server outlives a failed request, and the page must not show it as pending.
        except Exception as error:
            log.exception("Generation failed")
            result = Result(message=f"Generation failed: {error!r}. See the server's output.")
        session.results[request] = result
        return True

    def _generate_factual(self, source: Path | str) -> Result:
        if isinstance(source, str):
            return Result((source,))
        [caption] = self._pipeline.caption(_check_upload(source))
        return Result((str(caption),))

    def _generate_styled(self, request: Request, factual_text: str) -> Result:
        pipeline, style, style_prompt = self._pipeline, request.style, request.style_prompt
        sequence, _ = pipeline.configure_style(style, {}, style_prompt)
        options: StyleOptions = {"n_best": request.n_best} if request.n_best > 1 else {}
        if request.strength is not None and sequence.supports_strength:
            options["strength"] = request.strength
        with _capture_warnings() as warnings:
            if isinstance(request.source, Path) and not sequence.ends_in_restyler:
                [output] = pipeline.caption(_check_upload(request.source), style, **options)
            else:
                # Restyling the plain caption runs the backbone and the captioner only once.
                [output] = pipeline.restyle(
                    [factual_text], style, style_prompt=style_prompt, **options
                )
        self.has_loaded_styles = True
        texts = (output,) if isinstance(output, str) else tuple(output)
        if texts != (factual_text,):
            return Result(texts, " ".join(record.getMessage() for record in warnings))
        if warnings:
            return Result(
                texts,
                "Fell back to the plain text: the model rejected every rewrite.",
            )
        return Result(texts, "Same as the plain text.")


def _find_default_strength(pipeline: CaptionPipeline, added_styles: Sequence[str]) -> float | None:
    """Return the saved strength of the first style that has one. Raise for an unknown style."""
    sequences = [pipeline.configure_style(style, {})[0] for style in (*added_styles, None)]
    configs = [sequence.generation_config for sequence in sequences if sequence.supports_strength]
    if pipeline.sequence.styles == [FACTUAL]:
        # This model offers the shipped styles, whose restyler stays unloaded until it is used.
        _, shipped_configs = read_manifest(SHIPPED_MODELS[DEFAULT_RESTYLER])
        configs += shipped_configs.values()
    return (configs[0].strength or TRAINING_STRENGTH) if configs else None


def _check_upload(path: Path) -> Path:
    if not path.is_file():
        raise StylecapError(f"The upload of {path.name} has expired. Choose the photo again.")
    return path


@contextmanager
def _capture_warnings() -> Iterator[list[logging.LogRecord]]:
    """Yield a list that collects stylecap's warnings, such as for a sentence that was kept."""
    handler = BufferingHandler(_MAX_WARNINGS)
    handler.setLevel(logging.WARNING)
    log.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)
