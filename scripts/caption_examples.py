"""Captions the example photos with the shipped model, plainly and in its first styles.

python scripts/caption_examples.py
"""

from stylecap.cli.errors import handle_user_errors
from stylecap.cli.serve.example_images import find_example_images
from stylecap.cli.startup import load_pipeline
from stylecap.data.example import FACTUAL
from stylecap.errors import StylecapError
from stylecap.process import tune_process

STYLE_COUNT = 3


def main() -> None:
    images = find_example_images()
    if not images:
        raise StylecapError("The example photos are missing. Install the [examples] extra.")
    print("\nThe shipped model on real photos. Its first use downloads weights.", flush=True)
    pipeline = load_pipeline(None, "captioning")
    styles = [style for style in pipeline.styles if style != FACTUAL][:STYLE_COUNT]
    for title, path in images.items():
        [caption] = pipeline.caption(path)
        print(f"\n{title} ({path.name})\n  {'plain':<12} {caption}", flush=True)
        for style in styles:
            [rewrite] = pipeline.restyle([caption], style)
            print(f"  {style:<12} {rewrite}", flush=True)
    print(f"\nCaption your own: .venv/bin/stylecap caption PHOTO --style {styles[0]}")


if __name__ == "__main__":
    tune_process()
    with handle_user_errors():
        main()
