"""The caption, name, restyle, learn-style and serve commands."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from stylecap.cli.startup import load_pipeline, read_input_lines
from stylecap.cli.text_commands import print_lines
from stylecap.errors import StylecapError
from stylecap.process import import_lightning_lazily
from stylecap.progress import create_progress_bar, log

# Lazy, so that `--help` imports neither Pillow nor NumPy.
lazy from stylecap.inference.caption_outputs import CaptionOutput, CaptionTable, SidecarFiles
lazy from stylecap.model_files import DEFAULT_MODEL
lazy from stylecap.vision.images import find_images

# Each image with its text, its n-best list or its decoding error.
type Results = Iterable[tuple[Any, object]]

ModelOption = Annotated[
    Path | None,
    typer.Option(help="A run's directory, its model/, or the name of a shipped model."),
]
_STYLE_HELP = (
    "romance, detective, fairytale, shakespeare, noir, pirate, gothic, nature_documentary, "
    "sports_commentary, humorous, positive, negative, a model's own, or a directory from "
    "learn-style."
)
StrengthOption = Annotated[float | None, typer.Option(help="From 0 (plain) to 1.")]
StylePromptOption = Annotated[
    str | None, typer.Option(help='A style in words, such as "a weary sea captain".')
]
NBestOption = Annotated[
    int | None, typer.Option(min=1, max=100, help="The number of alternatives for each input.")
]
SeedOption = Annotated[int, typer.Option(min=0, help="The seed for sampling.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


def caption(
    photos: Annotated[list[Path], typer.Argument(help="Image files, or directories of images.")],
    style: Annotated[str | None, typer.Option(help=_STYLE_HELP)] = None,
    style_prompt: StylePromptOption = None,
    strength: StrengthOption = None,
    n_best: NBestOption = None,
    seed: SeedOption = 0,
    model: ModelOption = None,
    captioner: Annotated[
        str | None, typer.Option(help="A hub image-to-text model to write the plain caption.")
    ] = None,
    prompt: Annotated[
        str | None,
        typer.Option(help="The instruction for --captioner, or for a --model of experiment=vlm."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(help="A .csv or .jsonl file. Images that it already lists are skipped."),
    ] = None,
    sidecar: Annotated[
        bool,
        typer.Option("--sidecar", help="Write NAME.txt beside each image that has no such file."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Caption photos, plainly or in a style."""
    arguments: dict[str, Any] = {
        "style": style,
        "style_prompt": style_prompt,
        "captioner": captioner,
        "prompt": prompt,
        "seed": seed,
        **_build_options(strength, n_best),
    }

    def stream_captions(images: list[Path]) -> Results:
        return load_pipeline(model, "captioning").stream_captions(images, **arguments)

    if not (output or sidecar):
        _print_results(stream_captions(photos), photos, as_json)
        return

    images = list(dict.fromkeys(find_images(photos)))
    outputs: list[CaptionOutput] = [SidecarFiles(images)] if sidecar else []
    if output:
        settings = {"model": model or DEFAULT_MODEL, **arguments}
        description = " ".join(
            f"{key}={value}" for key, value in settings.items() if value is not None
        )
        outputs.append(CaptionTable(output, description, has_n_best=(n_best or 1) > 1))
    _write_results(stream_captions, images, outputs, as_json)


def name(
    photos: Annotated[list[Path], typer.Argument(help="Image files, or directories of images.")],
    model: Annotated[Path, typer.Option(help="A run of experiment=naming, or its model/.")],
    top: Annotated[int, typer.Option(min=1, help="The maximum number of names for an image.")] = 5,
    as_json: JsonOption = False,
) -> None:
    """Name what is in photos, as people would."""
    _print_results(load_pipeline(model, "naming").stream_names(photos, top), photos, as_json)


def restyle(
    file: Annotated[
        Path | None, typer.Argument(help="One caption per line. By default stdin.")
    ] = None,
    style: Annotated[str | None, typer.Option(help=_STYLE_HELP)] = None,
    style_prompt: StylePromptOption = None,
    strength: StrengthOption = None,
    n_best: NBestOption = None,
    seed: SeedOption = 0,
    model: ModelOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rewrite captions in a style: a line out for each line in, with tabs between alternatives."""
    if style is None and style_prompt is None:
        raise StylecapError("Give --style or --style-prompt.")
    lines = read_input_lines(file)
    pipeline = load_pipeline(model, "restyling")
    results = pipeline.stream_restyle(
        lines, style, seed, style_prompt=style_prompt, **_build_options(strength, n_best)
    )
    print_lines(
        _format_json(result, source=line) if as_json else _format_text(result)
        for line, result in zip(lines, results, strict=True)
    )


def learn_style(
    books: Annotated[
        list[Path],
        typer.Argument(help="Books as text, EPUB, HTML or Markdown, or directories of them."),
    ],
    output: Annotated[Path, typer.Option(help="A new directory for the style.")],
    minutes: Annotated[float, typer.Option(help="The time limit.")] = 10,
    model: ModelOption = None,
    description: Annotated[str | None, typer.Option(help="The style in words.")] = None,
    examples: Annotated[
        Path | None, typer.Option(help="A CSV file with the columns plain and styled.")
    ] = None,
) -> None:
    """Learn a caption style from books. Then use it with --style DIRECTORY."""
    import_lightning_lazily()
    from stylecap.experiment.learn_style import learn_style

    result = learn_style(books, output, minutes, model, description, examples)
    for source, rewrite in result.samples.items():
        print(f"{source}\n  -> {rewrite}")
    if result.held_out:
        print(
            f"\nRebuilding {result.held_out} held-out sentences takes {result.bits_after:.2f} bits "
            f"a word with the style, and {result.bits_before:.2f} without it."
        )
    print(f"Wrote {output}")


def serve(
    style: Annotated[
        list[str] | None, typer.Option(help="An additional style. May be repeated.")
    ] = None,
    model: ModelOption = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 7860,
) -> None:
    """Serve a local page that captions a photo, or restyles a text, in several styles."""
    from stylecap.cli.serve.server import serve_page

    serve_page(model, style or [], port)


def _build_options(strength: float | None, n_best: int | None) -> dict[str, Any]:
    options = {"strength": strength, "n_best": n_best}
    return {name: value for name, value in options.items() if value is not None}


def _format_text(result: str | list[str]) -> str:
    return result if isinstance(result, str) else "\t".join(result)


def _format_json(result: str | list[str], **fields: str) -> str:
    texts = {"text": result} if isinstance(result, str) else {"text": result[0], "n_best": result}
    return json.dumps({**fields, **texts})


def _skip_errors(results: Results, allow_empty: bool = False) -> Iterator[tuple[Path, Any]]:
    """Log each decoding error, and yield the other results. Raise if there are only errors."""
    result_count = 0
    for path, result in results:
        if isinstance(result, str | list):
            result_count += 1
            yield path, result
        else:
            log.warning("Skipped %s", result)
    if not (result_count or allow_empty):
        raise StylecapError("No image could be read. Give JPEG, PNG, WebP or HEIC files.")


def _print_results(results: Results, input_paths: list[Path], as_json: bool) -> None:
    is_single_file = len(input_paths) == 1 and input_paths[0].is_file()
    for path, result in _skip_errors(results):
        if as_json:
            print(_format_json(result, image=str(path)), flush=True)
        else:
            text = _format_text(result)
            print(text if is_single_file else f"{path}\t{text}", flush=True)


def _write_results(
    stream_captions: Callable[[list[Path]], Results],
    images: list[Path],
    outputs: list[CaptionOutput],
    as_json: bool,
) -> None:
    """Caption the `images` that any of `outputs` lacks. With none, no model is loaded."""
    pending = [image for image in images if any(output.is_pending(image) for output in outputs)]
    skipped_count, output_count = len(images) - len(pending), 0
    results = stream_captions(pending) if pending else []
    with create_progress_bar("Captioning", len(images), "images", skipped_count) as progress_bar:
        for image, result in _skip_errors(results, allow_empty=skipped_count > 0):
            for output in outputs:
                if output.is_pending(image):
                    output.write_caption(image, [result] if isinstance(result, str) else result)
            if as_json:
                print(_format_json(result, image=str(image)), flush=True)
            output_count += 1
            progress_bar.update()
    log.info("Images captioned: %d. Already had a caption: %d.", output_count, skipped_count)
