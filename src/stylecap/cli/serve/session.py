"""The state of one browser tab: its input, its options and its results."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Request:
    """Everything that determines one result. With no style or prompt, it is the plain text.

    Attributes:
        source: An image file, or a text to restyle.
        style: One of `ResultGenerator.styles`.
        style_prompt: A style in words, instead of `style`.
        strength: None selects the style's saved strength.
        n_best: The maximum number of alternatives.
    """

    source: Path | str
    style: str | None = None
    style_prompt: str | None = None
    strength: float | None = None
    n_best: int = 1


@dataclass(frozen=True)
class Result:
    """The outcome of a `Request`.

    Attributes:
        texts: The alternatives, best first. Empty if generation failed.
        message: The error if there are no `texts`, or else a warning, which may be empty.
    """

    texts: tuple[str, ...] = ()
    message: str = ""


@dataclass
class Session:
    """The user's current selection. Event handlers update it while results are being generated."""

    styles: list[str]
    source: Path | str | None = None
    style_prompt: str = ""
    strength: float | None = None
    n_best: int = 1
    results: dict[Request, Result] = field(default_factory=dict)

    def set_source(self, source: Path | str) -> None:
        """Replace the input, and discard the results of the previous one."""
        self.results = {}
        self.source = source

    def list_results(self) -> list[tuple[Request, Result | None]]:
        """Return the current requests, the plain one first, with None for each pending result."""
        source, results = self.source, self.results
        if source is None:
            return []
        factual_request = Request(source)
        factual_result = results.get(factual_request)
        if factual_result and not factual_result.texts:
            return [(factual_request, factual_result)]
        selections: list[tuple[str | None, str | None]] = [(style, None) for style in self.styles]
        if self.style_prompt:
            selections.insert(0, (None, self.style_prompt))
        requests = [
            Request(source, style, style_prompt, self.strength, self.n_best)
            for style, style_prompt in selections
        ]
        return [(request, results.get(request)) for request in (factual_request, *requests)]
