"""The `train` command: recipes, caching, input validation and warm starts."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from PIL import Image

from stylecap import load
from stylecap.data.synthetic.scenes import generate_scenes
from stylecap.locations import CONFIG_DIR

EXPERIMENTS = sorted(path.stem for path in (CONFIG_DIR / "experiment").glob("*.yaml"))
PAIRED_EXPERIMENTS = ("anp_insertion", "senticap", "styled_captioner")
TINY_VLM = CONFIG_DIR.parent / "tests/stored/pretrained/vlm"
TINY_REWRITER = CONFIG_DIR.parent / "tests/stored/networks/style_transfer"
EXTRA_OVERRIDES = {
    "style_transfer": [
        *(f"model.name={TINY_REWRITER}/decoder", f"model.reranker={TINY_REWRITER}/reranker"),
        *("stages.style_transfer.task.offered_styles=[noir]", "stages.style_transfer.val_items=2"),
        "model.candidates=1",
    ],
    "naming": [
        *("wordnet=generated", "concepts=generated"),
        "stages.classifiers.task={word_counts: null, threshold: 0.1, min_photos: 1}",
    ],
    "vlm": [f"model.name={TINY_VLM}", f"backbone.name={TINY_VLM}", "++backbone.library=vlm"],
}
# The synthetic data set that replaces the real one, for each text experiment.
TEXT_DATASETS = {
    **{name: "translated_scenes" for name in EXPERIMENTS if name.startswith(("cuni", "transl"))},
    **dict.fromkeys(["crosslingual", "caption_translation"], "described_scenes"),
    **dict.fromkeys(["s4", "simplifier", "copy"], "rewrites"),
}


def test_demo_writes_a_complete_run_directory(demo):
    for name in ("config.yaml", "report.html", "train.log", "curves.csv", "model/model.json"):
        assert (demo / name).stat().st_size
    expected = {
        (f"test-{index:04}.png", style) for index in range(101) for style in ("factual", "romance")
    }
    assert sorted((row["id"], row["style"]) for row in demo.predictions) == sorted(expected)
    assert demo.metrics["signatures"].keys() == demo.metrics["scores"].keys()
    assert demo.metrics["versions"]["torch"].startswith(torch.__version__.partition("+")[0])
    page = (demo / "report.html").read_text()
    assert "synthetic" in page
    assert "http" not in page
    results = json.loads((demo / "coco_results_romance.json").read_text())
    assert results[0] == {"image_id": "test-0000.png", "caption": demo.predictions[101]["text"]}


def test_checkpoints_load_with_weights_only(demo):
    checkpoint = torch.load(demo / "checkpoints/language.ckpt", weights_only=True)
    assert checkpoint["global_step"] == 250


@pytest.mark.parametrize("experiment", [name for name in EXPERIMENTS if name not in TEXT_DATASETS])
def test_every_laptop_recipe_runs(experiment, train):
    data = "data=moody_scenes" if experiment in PAIRED_EXPERIMENTS else "data=scenes"
    inputs = [data, "backbone=pixels", "++backbone.grid=0", "++backbone.finetune=false"]
    inputs += [] if experiment in PAIRED_EXPERIMENTS else ["++styles.romance=generated"]
    inputs += EXTRA_OVERRIDES.get(experiment, [])
    options = [f"experiment={experiment}", "scale=laptop", "trainer.max_steps=1", "limit=11"]
    assert len({row["id"] for row in train("run", *options, *inputs).predictions}) == 11


@pytest.mark.parametrize("experiment", TEXT_DATASETS)
def test_every_laptop_recipe_for_text_runs(experiment, stylecap, run_root):
    """Run the config that `--cfg job` prints, with each data set replaced by a synthetic one."""
    options = [f"experiment={experiment}", "scale=laptop", "trainer.max_steps=1", "limit=11"]
    config = yaml.safe_load(stylecap("train", *options, "--cfg", "job", "--resolve").out)

    def load_synthetic_config(name, original):
        synthetic = yaml.safe_load((CONFIG_DIR / f"data/{name}.yaml").read_text())
        return synthetic | {
            key: original[key] for key in {"with_photos", "languages"} & {*synthetic} & {*original}
        }

    config["data"] = load_synthetic_config(TEXT_DATASETS[experiment], config["data"])
    for stage in config["stages"].values():
        for section in (stage, *(stage["more_data"] or {}).values()):
            section["data"] = section["data"] and load_synthetic_config(
                "translated_scenes", section["data"]
            )
        stage["min_count"], stage["batch_size"] = 1, 4
        stage["subwords"] = stage["subwords"] and "google/flan-t5-small"
        if "vectors" in stage["task"]:
            stage["task"]["vectors"] = None
        if "reranker" in stage["model"]:
            stage["model"]["reranker"] = str(TINY_REWRITER / "reranker")
    config["backbone"] = {"name": "pixels", "size": 64}
    config["decode"] |= {"max_length": 4, "beam_size": 2}
    config["metrics"]["names"] = ["chrf"]
    (run_root / "recipe.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    stylecap("train", "--config-path", run_root, "--config-name", "recipe", "run_dir=run")
    assert len({row["id"] for row in (run_root / "run").predictions}) == 11


def test_training_is_deterministic_for_a_seed_including_zero(train):
    first, repeated, other = (
        train(f"run{index}", f"seed={index // 2}", "fresh=true") for index in range(3)
    )
    assert first.has_weights_of(repeated)
    assert first.predictions == repeated.predictions
    assert not first.has_weights_of(other)


def test_only_a_changed_stage_misses_the_cache(train):
    def list_reused_stages(name, *overrides):
        log = (train(name, "experiment=semstyle", "seed=5", *overrides) / "train.log").read_text()
        return [stage for stage in ("terms", "language") if f"Stage {stage}: reused" in log]

    assert list_reused_stages("first") == []
    assert list_reused_stages("decoded", "decode.beam_size=2") == ["terms", "language"]
    assert list_reused_stages("language", "stages.language.optimizer.lr=0.001") == ["terms"]
    assert list_reused_stages("both", "optimizer.lr=0.002") == []
    assert list_reused_stages("fresh", "fresh=true") == []


def test_saved_config_reproduces_the_run(train, stylecap, run_root):
    run = train("run", "seed=3", "model.hidden=20")
    stylecap(
        "train", "--config-path", "run", "--config-name", "config", "run_dir=again", "fresh=true"
    )
    assert (run_root / "again").has_weights_of(run)


def test_finished_run_is_not_overwritten(train, stylecap, small):
    run = train("run")
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    result = stylecap("train", "experiment=show_tell", *small, "run_dir=run", "seed=1", ok=False)
    assert "finished run" in result.err
    assert {path: path.read_bytes() for path in before} == before
    assert train("run").metrics["scores"] == json.loads(before[run / "metrics.json"])["scores"]


@pytest.mark.parametrize("name", ["config.yaml", "curves.csv", "samples.json"])
def test_unrelated_directory_is_not_overwritten(name, stylecap, run_root):
    (run_root / name).write_text("mine: true")
    assert "not a run directory" in stylecap("train", "run_dir=.", ok=False).err
    assert (run_root / name).read_text() == "mine: true"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("experiment=semstile", "Did you mean semstyle"),
        ("expriment=semstyle", "Did you mean experiment"),
        ("optimiser.lr=0.1", "Did you mean optimizer.lr"),
        ("lr=0.1", "Did you mean optimizer.lr"),
        ("scale=lap", "laptop"),
        ("seed=0,1", "Add -m"),
        ("optimizer.lr=fast", "optimizer.lr is 'fast'"),
        ("decode.beam_size=0", "decode.beam_size"),
        ("metrics.names=[cidre]", "Did you mean cider"),
        ("objective=factual/cidre", "Did you mean cider"),
        ("stages.language.model.hidden=-4", "stages.language.model"),
        ("stages.language.task.styles=[noir]", "romance"),
        ("data=flickr30k", "Get it from https://"),
        ("data=own", "data.captions"),
        ("styles.romance=nowhere", "no books"),
        ("init_from=nowhere", "no model"),
        ("metrics.names=cidre", "Did you mean cider"),
        ("styles=books", "styles.romance=..."),
        ("decode=null", "decode is a group of settings"),
        ("+extra_data.coco=coco", "+data@extra_data.coco=coco"),
        ("data.train=many", "data.train is 'many'"),
        ("trainer.devices=[]", "trainer.devices is []"),
        ("stages.language.min_count=0", "stages.language.min_count is 0"),
        ("stages.language.monitor=lloss", "Did you mean loss"),
        ("+trainer.max_epochs=3", "stages.NAME.max_epochs"),
        ("+trainer.profilr=simple", "Did you mean profiler"),
        ("trainer.strategy=fsdp", "whole model"),
        ("optimizer.betas=[0.9]", "two numbers"),
        ("+optimizer.momentum=0.9", "Nothing reads"),
        ("+callbacks.timer._target_=pytorch_lightning.callbacks.Timer", "clock"),
        ("+logger.csv.flush=1", "setting of logger.csv"),
        ("resume_from=nowhere", "no checkpoint"),
        ("+stages.language.step=3", "Did you mean steps"),
    ],
)
def test_invalid_override_fails_before_training_and_writes_no_files(
    override, message, stylecap, run_root
):
    result = stylecap("train", "data_dir=empty", override, ok=False)
    assert message in result.err
    assert "Stage" not in result.err
    assert list(run_root.iterdir()) == []


def test_divergence_is_reported(stylecap, small):
    result = stylecap("train", "experiment=captioner", *small, "optimizer.lr=1e30", ok=False)
    assert "Lower optimizer.lr" in result.err


def test_help_lists_experiments_and_ablations_without_torch(program):
    result = program("train", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert all(name in result.stdout for name in [*EXPERIMENTS, "semstyle_variants", "backbones"])
    assert "torch" not in result.stderr


@pytest.fixture
def custom_data(run_root):
    """Overrides for 20 images in a non-ASCII directory, with out-of-vocabulary caption words."""
    image_dir = run_root / "my photos (été)"
    image_dir.mkdir()
    lines = ["Image;Caption"]
    for example in generate_scenes(600, 60, 101).train[:20]:
        shutil.copy(example.image, image_dir)
        lines += [f"{example.id};<script>Voilà</script> {text}" for text in example.references]
    (image_dir / "captions.csv").write_text("\r\n".join(lines), encoding="cp1252")
    return ["data=own", f"data.captions={image_dir / 'captions.csv'}"]


def test_report_escapes_html_in_captions(custom_data, train):
    page = (train("run", *custom_data) / "report.html").read_text()
    assert "&lt;script&gt;Voilà" in page
    assert "<script>" not in page


def test_init_from_keeps_the_weights_and_adds_new_words(custom_data, train, stylecap):
    def read_vocabulary(run):
        return json.loads((run / "model/show_tell/network.json").read_text())["schema"]["target"]

    first = train("first")
    assert train("same", "init_from=first/model", "seed=9", "optimizer.lr=0").has_weights_of(first)
    assert read_vocabulary(train("more", "init_from=first", *custom_data)) == [
        *read_vocabulary(first),
        "script",
        "voilà",
    ]
    result = stylecap(
        "train", "experiment=show_tell", "init_from=first", "model.hidden=8", ok=False
    )
    assert "hidden=96" in result.err


def test_start_from_replaces_the_parent_stage_in_the_saved_model(train, stylecap, run_root):
    config = yaml.safe_load((train("first") / "config.yaml").read_text())
    stage = config["stages"]["show_tell"]
    config["stages"]["tuned"] = stage | {"start_from": "show_tell", "steps": 0}
    (run_root / "two.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    stylecap("train", "--config-path", ".", "--config-name", "two", "run_dir=two")
    assert [path.parent.name for path in run_root.glob("two/model/*/network.json")] == ["tuned"]
    assert (run_root / "two").has_weights_of(run_root / "first")


def test_extra_data_adds_training_items_but_no_copies_of_held_out_ones(train):
    run = train("run", "limit=null", "data.train=10", "+data@extra_data.more=scenes")
    assert run.metrics["data"]["sizes"] == {"train": 610, "val": 60, "test": 101}


def test_precomputed_features_need_no_image_files(run_root, train, stylecap):
    (run_root / "features").mkdir()
    lines = ["image,caption"]
    for index in range(120):
        np.save(run_root / f"features/{index}.npy", np.eye(3)[index % 3] + index / 1e4)
        lines.append(f"{index}.jpg,A {['cat', 'dog', 'hen'][index % 3]}.")
    (run_root / "captions.csv").write_text("\n".join(lines))
    inputs = ["data=own", "data.captions=captions.csv", "backbone=precomputed"]
    run = train("run", *inputs, "backbone.features=features", "trainer.max_steps=60")
    for row in run.predictions:
        assert row["text"] == f"A {['cat', 'dog', 'hen'][int(row['id'][:-4]) % 3]}."
    assert "photo files" in stylecap("caption", "captions.csv", "--model", run, ok=False).err


def test_a_fine_tuned_backbone_is_trained_and_saved_with_the_model(train, stylecap):
    backbone = ["backbone=resnet18", "backbone.size=32", "backbone.finetune=true"]
    options = [*backbone, "backbone.pretrained=false", "stages.show_tell.batch_size=8", "limit=8"]
    run, frozen_run = (
        train(
            f"run{scale}", *options, "trainer.max_steps=2", f"optimizer.backbone_lr_scale={scale}"
        )
        for scale in (1, 0)
    )
    weights = [
        torch.load(run_dir / "checkpoints/show_tell.ckpt")["state_dict"]
        for run_dir in (run, frozen_run)
    ]
    assert not torch.equal(
        *(state["image_encoder.backbone.trunk.conv1.weight"] for state in weights)
    )
    row = run.predictions[0]
    photo = generate_scenes(600, 60, 101).test[0].image.with_name(row["id"])
    assert stylecap("caption", photo, "--model", run).out.strip() == row["text"]


def test_wheel_includes_configs_and_trains_from_any_directory(run_root, small):
    root = Path(__file__).parents[2]
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", run_root, root]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(run_root.glob("*.whl"))).extractall(run_root / "site")
    code = (
        "import sys; sys.path.insert(0, 'site'); "
        "from stylecap.locations import CONFIG_DIR; print(CONFIG_DIR);"
        "from stylecap.cli.main import main; main()"
    )
    command = [sys.executable, "-c", code, "train", *small]
    result = subprocess.run(command, cwd=run_root, check=True, capture_output=True, text=True)
    assert result.stdout.splitlines()[0].endswith("site/stylecap/conf")
    assert len(list(run_root.glob("outputs/semstyle/*/report.html"))) == 1


def test_custom_model_dataset_metric_and_callback_from_the_manual(stylecap, run_root, monkeypatch):
    """Write each code block of the manual to the file that its first line names."""
    docs_dir = Path(__file__).parents[2] / "docs"
    manual = (docs_dir / "architecture.md").read_text() + (docs_dir / "training.md").read_text()
    for name, text in re.findall(r"```\w+\n# (\S+\.\w+)\n(.*?)```", manual, re.S):
        (run_root / name).parent.mkdir(parents=True, exist_ok=True)
        (run_root / name).write_text(text)
    (run_root / "swatches").mkdir()
    colours = ["red", "green", "blue", "yellow"]
    for index in range(200):
        Image.new("RGB", (8 + index, 8), colours[index % 4]).save(
            run_root / f"swatches/{colours[index % 4]}_{index}.png"
        )
    monkeypatch.syspath_prepend(run_root)
    first_command, *_, command = re.findall(r"^PYTHONPATH=\. stylecap (train .*)", manual, re.M)
    assert command.startswith(first_command)
    stylecap(*command.split(), "run_dir=run")
    rows = (run_root / "run").predictions
    best = (run_root / "run").metrics["validation"]["bigram"]
    assert (best["monitor"], best["value"]) == ("exact", 1)
    assert len(set((run_root / "run").curves["bigram/weight_norm"].values())) > 10
    assert len(rows) > 10
    assert all(row["text"] == f"A {row['id'].split('_')[0]} swatch." for row in rows)
    assert load("run").caption("swatches/blue_2.png") == ["A blue swatch."]
