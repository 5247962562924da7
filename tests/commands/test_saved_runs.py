"""Inference with a trained run, `evaluate run=` and `compare`."""

import json
import shutil

import pytest

import stylecap as library
from stylecap.data.synthetic.scenes import generate_scenes


@pytest.fixture
def images():
    return [example.image for example in generate_scenes(600, 60, 101).test]


def get_texts(run, style):
    return [row["text"] for row in run.predictions if row["style"] == style]


def test_moved_model_reproduces_its_predictions(demo, images, run_root, monkeypatch):
    shutil.copytree(demo / "model", run_root / "moved")
    monkeypatch.setenv("STYLECAP_CACHE", str(run_root / "empty"))
    model = library.load(run_root / "moved")
    assert model.caption(images, style="romance") == get_texts(demo, "romance")
    assert model.caption([images[3], images[0], images[3]]) == [
        get_texts(demo, "factual")[index] for index in (3, 0, 3)
    ]
    assert {path.suffix for path in (run_root / "moved").rglob("*.*")} == {".json", ".safetensors"}


def test_sampling_is_determined_by_the_seed(demo, images):
    model = library.load(demo)
    first, again, other = (
        model.caption(images[:9], "romance", sample=True, seed=seed) for seed in (0, 0, 1)
    )
    assert first == again != other


def test_directory_is_captioned_and_unreadable_image_is_reported(demo, images, stylecap, run_root):
    (run_root / "été").mkdir()
    shutil.copy(images[0], run_root / "été/a b.PNG")
    (run_root / "été/broken.jpg").write_text("no")
    (run_root / "été/notes.txt").write_text("no")
    result = stylecap("caption", "été", "--model", demo / "model", "--style", "romance", "--json")
    assert json.loads(result.out) == {"image": "été/a b.PNG", "text": get_texts(demo, "romance")[0]}
    assert "broken.jpg" in result.err
    assert "notes" not in result.err
    stylecap("caption", "été/broken.jpg", "--model", demo, ok=False)


def test_unknown_style_error_lists_the_model_styles(demo, images, stylecap):
    result = stylecap("caption", images[0], "--model", demo, "--style", "xyzzy", ok=False)
    assert all(style in result.err for style in ("factual", "romance", "fairytale"))


@pytest.mark.parametrize("file", ["model.json", "terms/network.json", "terms/weights.safetensors"])
def test_damaged_model_is_an_error(file, demo, images, stylecap, run_root):
    model = shutil.copytree(demo / "model", run_root / "model")
    (model / file).write_bytes((model / file).read_bytes()[:90])
    assert "damaged" in stylecap("caption", images[0], "--model", model, ok=False).err


def test_evaluation_is_independent_of_batch_size(demo, stylecap, run_root):
    before = (demo / "metrics.json").read_bytes()
    stylecap("evaluate", f"run={demo}", "decode.batch_size=7", "run_dir=again")
    assert (run_root / "again").predictions == demo.predictions
    assert (run_root / "again").metrics["scores"] == demo.metrics["scores"]
    assert (demo / "metrics.json").read_bytes() == before


def test_evaluation_accepts_other_decode_settings_and_split(demo, stylecap, run_root):
    options = ["decode.beam_size=5", "decode.n_best=4", "split=val", "metrics.names=[cider]"]
    stylecap("evaluate", f"run={demo}", *options, "run_dir=wide")
    row = (run_root / "wide").predictions[-1]
    assert row["id"] == "val-0059.png"
    assert len({entry["text"] for entry in row["n_best"]}) == 4
    assert row["n_best"][0]["text"] == row["text"]


def test_evaluation_rejects_unsupported_overrides(demo, stylecap):
    assert "finished run" in stylecap("evaluate", f"run={demo}", f"run_dir={demo}", ok=False).err
    assert "trained on" in stylecap("evaluate", f"run={demo}", "backbone.size=32", ok=False).err
    assert "decode.beam_size" in stylecap("evaluate", f"run={demo}", "beam_size=5", ok=False).err
    assert "train again" in stylecap("evaluate", f"run={demo}", "optimizer.lr=1", ok=False).err


def test_training_images_are_removed_from_a_new_test_set(demo, stylecap, run_root):
    data = generate_scenes(600, 60, 101)
    rows = {"train": data.train[20:24], "val": data.val[:2], "test": data.train[:3] + data.test[:4]}
    lines = [
        f"{example.image},{example.references[0]},{split}"
        for split in rows
        for example in rows[split]
    ]
    (run_root / "own.csv").write_text("\n".join(["image,caption,split", *lines]))
    options = ["data=own", "data.captions=own.csv", "styles.romance=null", "metrics.names=[cider]"]
    result = stylecap("evaluate", f"run={demo}", *options, "run_dir=own")
    assert {row["id"] for row in (run_root / "own").predictions} == {
        example.id for example in data.test[:4]
    }
    assert "3 test items" in result.err


def test_compare_shows_differing_settings_and_shared_samples(train, stylecap, run_root):
    runs = train("a"), train("b", "optimizer.lr=0.03")
    result = stylecap("compare", *runs, "--output", "page.html")
    page = (run_root / "page.html").read_text()
    for text in (result.out, page):
        assert "optimizer.lr" in text
        assert "optimizer.clip" not in text
        assert all(f"{run.metrics['scores']['cider']:.1f}" in text for run in runs)
    assert page.count("<img") == 24
    assert "no finished run" in stylecap("compare", "nowhere", ok=False).err
