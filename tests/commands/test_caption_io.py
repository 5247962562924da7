"""The inputs and outputs of captioning: images in memory, output files and model names."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import stylecap as library
from stylecap.data.formats.caption_files import read_captions
from stylecap.data.synthetic.scenes import generate_scenes
from stylecap.locations import SHIPPED_DIR
from stylecap.model_files import SHIPPED_MODELS, find_model_dir
from stylecap.vision.image_sources import list_image_sources, load_source
from stylecap.vision.images import load_image

STORED = Path(__file__).parents[1] / "stored"
MODEL_DIR = STORED / "format-1-run/model"
CAPTION = ["caption", "photos", "--model", MODEL_DIR]


@pytest.fixture
def image_paths(tmp_path):
    (tmp_path / "photos").mkdir()
    examples = generate_scenes(600, 60, 101).test[:3]
    names = ["a.png", 'b, "é".png', "c.png"]
    return [
        shutil.copyfile(example.image, tmp_path / "photos" / name)
        for example, name in zip(examples, names, strict=True)
    ]


def test_every_input_type_has_the_pixels_of_the_file(cat):
    pixels = np.array(load_image(cat))
    tensor = torch.from_numpy(pixels).permute(2, 0, 1)
    inputs = [cat.read_bytes(), io.BytesIO(cat.read_bytes()), Image.open(cat), np.array([str(cat)])]
    inputs += [pixels, pixels / 255, pixels.astype(float), pixels.transpose(2, 0, 1)]
    inputs += [tensor, (tensor / 255).requires_grad_(), torch.stack([tensor, tensor])]
    sources = list_image_sources(inputs)
    assert len(sources) == len(inputs) + 1
    assert all(np.array_equal(load_source(source), pixels) for source in sources)


def test_a_pil_image_is_upright_and_on_white(tmp_path):
    image, exif = Image.new("RGBA", (4, 2), (255, 0, 0, 100)), Image.Exif()
    exif[0x0112] = 6
    image.save(tmp_path / "rotated.png", exif=exif)
    [source] = list_image_sources(Image.open(tmp_path / "rotated.png"))
    assert load_source(source).size == (2, 4)
    assert np.array_equal(load_source(source), load_image(tmp_path / "rotated.png"))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (b"no image", "cannot identify"),
        (np.zeros((5, 5, 5)), "shape"),
        (torch.linspace(-2, 2, 48).view(3, 4, 4), "normalization"),
        (np.full((4, 4), np.nan), "values from nan"),
        (None, "type NoneType"),
    ],
)
def test_an_invalid_input_is_named_by_its_index(value, message):
    with pytest.raises(library.StylecapError, match=rf"photos\[1\].*{message}"):
        library.load(MODEL_DIR).caption([np.zeros((4, 4)), value])


def test_pipelines_accept_images_in_memory(image_paths):
    captioner = library.load(MODEL_DIR)
    images = [Image.open(image_paths[0]), image_paths[1].read_bytes(), image_paths[2]]
    assert captioner.caption([*images, images[0]]) == captioner.caption(
        [*image_paths, image_paths[0]]
    )
    translator, lines = library.load(STORED / "models/multimodal_translator"), ["A ball."] * 3
    assert translator.translate(lines, images) == translator.translate(lines, image_paths)


@pytest.mark.parametrize("name", ["out/captions.csv", "out/captions.jsonl"])
def test_an_output_file_resumes_from_any_length(name, image_paths, stylecap, tmp_path):
    stylecap(*CAPTION, "--output", name)
    path = tmp_path / name
    complete = path.read_bytes()
    expected = library.load(MODEL_DIR).caption(image_paths)
    assert [caption.text for caption in read_captions(path)] == expected
    last_row_start = complete.rindex(b"\n", 0, -1) + 1
    for length in (last_row_start - 1, last_row_start, last_row_start + 5, len(complete) - 4):
        path.write_bytes(complete[:length])
        assert "captioned: 1. Already had a caption: 2" in stylecap(*CAPTION, "--output", name).err
        assert path.read_bytes() == complete
    assert "seed=1" in stylecap(*CAPTION, "--output", name, "--seed", 1, ok=False).err
    assert "captioned: 0" in stylecap(*CAPTION, "--output", name).err
    assert path.read_bytes() == complete


def test_a_csv_row_has_the_n_best_list_and_a_path_from_the_file(image_paths, stylecap, tmp_path):
    stylecap(*CAPTION, "--output", "out/captions.csv", "--n-best", 2)
    rows = list(csv.DictReader((tmp_path / "out/captions.csv").read_text("utf-8").splitlines()))
    assert [(tmp_path / "out" / row["image"]).resolve() for row in rows] == image_paths
    assert [json.loads(row["n_best"])[0] for row in rows] == [row["text"] for row in rows]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.csv", "image,text\nphotos/a.png,Mine."),
        ("mine.csv", "notes"),
        ("mine.jsonl", '{"image": "photos/a.png", "text": "Mine."}'),
        ("mine.jsonl", "[1]\n"),
        ("mine.txt", ""),
    ],
)
def test_a_users_file_is_left_unchanged(name, content, image_paths, stylecap, tmp_path):
    (tmp_path / name).write_text(content)
    assert f"--output {name}" in stylecap(*CAPTION, "--output", name, ok=False).err
    assert (tmp_path / name).read_text() == content


def test_sidecar_files_are_written_only_where_missing(image_paths, stylecap):
    first, second, third = (path.with_suffix(".txt") for path in image_paths)
    first.write_text("Mine.")
    third.touch()
    shutil.copyfile(image_paths[0], third.with_suffix(".webp"))
    first.with_name("broken.jpg").write_text("no image")
    assert "c.png has the same stem" in stylecap(*CAPTION, "--sidecar").err
    expected = [
        "Mine.",
        *(f"{text}\n" for text in library.load(MODEL_DIR).caption(image_paths[1:])),
    ]
    assert [path.read_text() for path in (first, second, third)] == expected
    assert "captioned: 0" in stylecap(*CAPTION, "--sidecar").err


def test_a_prompt_needs_a_model_that_takes_one(image_paths, stylecap):
    assert "takes no prompt" in stylecap(*CAPTION, "--prompt", "Describe", ok=False).err


def test_a_local_model_takes_precedence_over_a_shipped_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_model_dir("shipped-small") == SHIPPED_DIR / "small"
    shutil.copytree(MODEL_DIR, "shipped-small")
    assert find_model_dir("shipped-small") == Path("shipped-small")


def test_a_shipped_name_is_accepted_by_every_command(image_paths, stylecap, run_root, monkeypatch):
    """A small stored model replaces the shipped one."""
    monkeypatch.setitem(SHIPPED_MODELS, "shipped-small", STORED / "models/styled_captioner")
    expected = library.load("shipped-small").caption(image_paths[0])
    assert stylecap("caption", image_paths[0], "--model", "shipped-small").out.split("\n")[:1] == (
        expected
    )
    options = ["data=scenes", "limit=4", "metrics.names=[bleu1]"]
    stylecap("evaluate", "run=shipped-small", *options, "run_dir=scored")
    assert (run_root / "scored").predictions
    error = stylecap("train", "experiment=captioner", "init_from=shipped-small", *options, ok=False)
    assert "cannot start from a network that has" in error.err
