"""Captions a few of scikit-image's free images with the default models, and draws the result.

python scripts/showcase.py [OUTPUT_PATH]
"""

import sys
import textwrap
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image, ImageOps
from skimage import data

import stylecap

IMAGE_NAMES = "camera", "coffee", "chelsea"
STYLES = "factual", "romance", "noir", "pirate", "shakespeare"


def main(output_path: Path) -> None:
    output_path.parent.mkdir(parents=True, exist_ok=True)
    images = [Path("outputs", f"{name}.png") for name in IMAGE_NAMES]
    for image in images:
        Image.fromarray(getattr(data, image.stem)()).save(image)
    model = stylecap.load()
    captions = {style: model.caption(images, style) for style in STYLES}
    figure = Figure(figsize=(9, 1.9 * len(images)), layout="constrained")
    rows = figure.subplots(len(images), 2, width_ratios=[1, 4])
    for index, (image, (image_axes, text_axes)) in enumerate(zip(images, rows, strict=True)):
        print(image.name)
        image_axes.imshow(ImageOps.fit(Image.open(image).convert("RGB"), (300, 300)))
        for line, (style, texts) in enumerate(captions.items()):
            print(f"  {style:<12} {texts[index]}")
            height = 0.9 - 0.19 * line
            text_axes.text(0, height, style, color="grey", va="center")
            text_axes.text(0.15, height, textwrap.fill(texts[index], 90), va="center", fontsize=9)
        image_axes.axis("off")
        text_axes.axis("off")
    figure.savefig(output_path, dpi=110)
    print(f"Picture: {output_path}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "outputs/showcase.png"))
