"""The page's layout and event handlers. Importing this module imports Gradio."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from jinja2 import Template
from markupsafe import escape

from stylecap.cli.serve.example_images import find_example_images
from stylecap.cli.serve.generation import ResultGenerator
from stylecap.cli.serve.session import Request, Session
from stylecap.data.example import FACTUAL
from stylecap.vision.images import ImageDecodeError, load_image

_DIRECTORY = Path(__file__).parent
_RESULTS_TEMPLATE = Template((_DIRECTORY / "results.html").read_text("utf-8"), autoescape=True)
_PREVIEW_SIZE = 800
_MAX_TEXT_LENGTH = 1000
_INTRODUCTION = """# stylecap
Get a plain caption of a photo, then the same caption in the styles that you select. You can also
restyle a text of your own. Everything runs on this computer, and uploads are deleted within the
hour."""

# The arguments of `Blocks.launch` that determine the page's appearance.
PAGE_OPTIONS: dict[str, Any] = {
    # The default theme fetches its fonts from Google.
    "theme": gr.themes.Base(font=["system-ui"], font_mono=["monospace"]),
    "css_paths": _DIRECTORY / "page.css",
    "head_paths": _DIRECTORY / "page_head.html",
    "footer_links": [],
}


def build_page(generator: ResultGenerator) -> gr.Blocks:
    """Build the page. Each event updates the session, and then streams its pending results."""

    def update_options(session: Session, styles: list[str], strength: float, n_best: int) -> None:
        session.styles, session.n_best = styles, n_best
        is_default = generator.default_strength in (None, strength)
        session.strength = None if is_default else strength

    def stream_results(session: Session) -> Iterator[str]:
        # Each step reads the session again, so a deselected style or a replaced photo is skipped.
        yield _render_results(session, generator)
        while generator.generate_next(session):
            yield _render_results(session, generator)

    # Every 600 s, files older than 3,000 s are deleted.
    page = gr.Blocks(title="stylecap", analytics_enabled=False, delete_cache=(600, 3000))
    with page:
        state = gr.State(Session(generator.preselected_styles))
        gr.Markdown(_INTRODUCTION)
        # page.css puts the options below the inputs if the window is wide enough for two columns.
        with gr.Column(elem_id="layout"):
            with gr.Column(min_width=0):
                # gr.Image would display the upload itself, and most browsers cannot decode HEIC.
                upload = gr.UploadButton("Choose or drop a photo", variant="primary")
                message = _create_output("")
                with gr.Row():
                    examples = {
                        path: gr.Button(
                            title, icon=path, size="sm", min_width=80, elem_classes="example"
                        )
                        for title, path in find_example_images().items()
                    }
                text = gr.Textbox(
                    label="Or a text to restyle", max_length=_MAX_TEXT_LENGTH, submit_btn="Restyle"
                )
            with gr.Column(min_width=0, elem_id="results"):
                preview = gr.Image(
                    show_label=False, interactive=False, buttons=[], height=230, visible=False
                )
                results = _create_output(_RESULTS_TEMPLATE.render(rows=[]))
            with gr.Column(min_width=0):
                styles = gr.CheckboxGroup(
                    [(_format_style(style), style) for style in generator.styles],
                    value=generator.preselected_styles,
                    label="Styles",
                    visible=bool(generator.styles),
                )
                style_prompt = gr.Textbox(
                    label="A style in words",
                    placeholder="a weary ship's captain",
                    max_length=_MAX_TEXT_LENGTH,
                    submit_btn="Apply",
                )
                strength = gr.Slider(
                    0,
                    1,
                    generator.default_strength,
                    step=0.05,
                    label="Strength",
                    visible=generator.default_strength is not None,
                )
                n_best = gr.Radio([1, 2, 3], value=1, label="Alternatives for each style")

        source_outputs = [preview, message]
        listen: Callable[..., Any] = partial(
            gr.on, trigger_mode="always_last", show_progress="hidden"
        )
        events = [
            listen(upload.upload, _select_image, [state, upload], source_outputs, api_name="image"),
            *(
                listen(button.click, partial(_select_image, file=path), state, source_outputs)
                for path, button in examples.items()
            ),
            listen(text.submit, _select_text, [state, text], source_outputs),
            listen(style_prompt.submit, _select_style_prompt, [state, style_prompt]),
            listen(
                [styles.change, strength.change, n_best.change],
                update_options,
                [state, styles, strength, n_best],
            ),
        ]
        for event in events:
            event.then(
                stream_results,
                state,
                results,
                trigger_mode="multiple",
                show_progress="hidden",
                # One stream at a time uses the model, across all sessions.
                concurrency_id="model",
                concurrency_limit=1,
            )
    return page


def _create_output(content: str) -> gr.HTML:
    return gr.HTML(
        content,
        html_template='<div aria-live="polite">${value}</div>',
        js_on_load=None,
        apply_default_css=False,
        elem_classes="output",
    )


def _select_image(session: Session, file: str | Path) -> tuple[Any, str]:
    """Return the preview and an error message. An unreadable `file` changes only the message."""
    path = Path(file)
    try:
        preview = load_image(path, at_least=_PREVIEW_SIZE)
    except ImageDecodeError as error:
        reason = str(error).replace(str(path), path.name)
        return gr.skip(), _render_error(f"{reason}. Choose a JPEG, PNG, WebP or HEIC photo.")
    preview.thumbnail((_PREVIEW_SIZE, _PREVIEW_SIZE))
    session.set_source(path)
    return gr.update(value=preview, visible=True), ""


def _select_text(session: Session, text: str | None) -> tuple[Any, str]:
    """As `_select_image`, for a typed text, which hides the preview."""
    if not (text := " ".join((text or "").split())):
        return gr.skip(), _render_error("The text to restyle is empty. Type a sentence first.")
    session.set_source(text)
    return gr.update(value=None, visible=False), ""


def _select_style_prompt(session: Session, style_prompt: str | None) -> None:
    session.style_prompt = (style_prompt or "").strip()


def _render_error(message: str) -> str:
    return f'<p class="failure" role="alert">{escape(message)}</p>'


def _render_results(session: Session, generator: ResultGenerator) -> str:
    rows = [
        (_format_title(request, generator.factual_style), result)
        for request, result in session.list_results()
    ]
    return _RESULTS_TEMPLATE.render(rows=rows, is_loading=not generator.has_loaded_styles)


def _format_title(request: Request, factual_style: str) -> str:
    if request.style_prompt:
        return f"“{request.style_prompt}”"
    if request.style:
        return _format_style(request.style)
    if isinstance(request.source, str):
        return "Plain text"
    return "Plain caption" if factual_style == FACTUAL else _format_style(factual_style)


def _format_style(style: str) -> str:
    return (Path(style).name or style).replace("_", " ")
