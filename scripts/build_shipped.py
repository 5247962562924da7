"""Trains a model that ships in the package, and writes it to src/stylecap/shipped/NAME.

    python scripts/build_shipped.py small|styles|template

Needs flickr8k, coco, styles, senticap and multi30k under STYLECAP_DATA. A finished run in
outputs/shipped is reused.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from stylecap import learn_style
from stylecap.data.datasets.coco import read_val2017
from stylecap.data.datasets.flickr import read_flickr8k
from stylecap.data.example import SPLITS, Example
from stylecap.data.leakage import compute_example_fingerprints
from stylecap.files import read_json
from stylecap.locations import SHIPPED_DIR
from stylecap.model_files import read_training_fingerprints
from stylecap.models.model_dir import read_manifest, save_model_dir
from stylecap.models.serialization import build_model, load_model, save_model

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("STYLECAP_DATA", ROOT / "data")).absolute()
WORK_DIR = ROOT / "outputs/shipped"
STYLES, MINUTES = ("detective", "fairytale", "shakespeare"), 2
STYLE_TRANSFER_OVERRIDES = [
    "experiment=style_transfer",
    "split=val",
    "limit=2",
    "optimizer.warmup=0.0375",
    "stages.style_transfer.steps=200",
    "stages.style_transfer.batch_size=2",
    "stages.style_transfer.task.passes=1",
    "stages.style_transfer.validations=1",
]


def get_or_train_run(name: str, *overrides: str) -> Path:
    run_dir = WORK_DIR / name
    if not (run_dir / "metrics.json").exists():
        command = [
            sys.executable,
            ROOT / "train.py",
            "scale=laptop",
            f"run_dir={run_dir}",
            *overrides,
        ]
        subprocess.run(command, check=True)
    return run_dir


def write_captions() -> Path:
    """Merge Flickr8k and COCO, with COCO's test split.

    Test images of SentiCap and Multi30k are excluded from the train split.
    """
    records = read_json(DATA / "senticap/data/senticap_dataset.json")["images"]
    names = [record["filename"] for record in records if record["split"] == "test"]
    names += (DATA / "multi30k/data/task1/image_splits/test_2016_flickr.txt").read_text().split()
    test_fingerprints = set().union(
        *(compute_example_fingerprints(Example(name, Path(name)), {}) for name in names)
    )
    datasets = (
        replace(read_flickr8k(str(DATA / "flickr8k")), test=[]),
        read_val2017(str(DATA / "coco")),
    )
    rows = [
        json.dumps({"image": str(example.image), "captions": example.references, "split": split})
        for splits in datasets
        for split in SPLITS
        for example in splits[split]
        if example.image.exists()
        and (
            split != "train"
            or test_fingerprints.isdisjoint(compute_example_fingerprints(example, {}))
        )
    ]
    WORK_DIR.mkdir(parents=True, exist_ok=True)
    (WORK_DIR / "captions.jsonl").write_text("\n".join(rows))
    return WORK_DIR / "captions.jsonl"


def join_styles(base_dir: Path, style_dirs: list[Path], output_dir: Path) -> None:
    """Save one network with every style's adapter, so that the shared adapter is stored once."""
    first, *others = map(load_model, [base_dir, *style_dirs])
    metadata = {
        key: value for network in (first, *others) for key, value in network.schema.metadata.items()
    }
    names = [*first.schema.styles, *(other.schema.styles[-1] for other in others)]
    joined = build_model(first.config, replace(first.schema, styles=names, metadata=metadata))
    joined.t5.adapters = first.t5.adapters.extend(other.t5.adapters[1] for other in others)
    save_model(joined, output_dir)


def build_small(staging_dir: Path) -> Path:
    data_overrides = "data=own", f"data.captions={write_captions()}"
    run_dir = get_or_train_run("captioner", "experiment=captioner", *data_overrides)
    shutil.copytree(read_manifest(run_dir)[0]["captioner"], staging_dir / "captioner")
    return run_dir


def build_styles(staging_dir: Path) -> Path:
    run_dir = get_or_train_run("style_transfer", *STYLE_TRANSFER_OVERRIDES)
    model = load_model(read_manifest(run_dir)[0]["style_transfer"])
    # Half precision halves the file. Loading converts the adapter back to float32.
    save_model(model.half(), staging_dir / "style_transfer")
    return run_dir


def build_template(staging_dir: Path) -> Path:
    run_dir = get_or_train_run("semstyle_plus", "experiment=semstyle_plus")
    for style in STYLES:
        if not (WORK_DIR / style).exists():
            print(learn_style([DATA / "styles" / style], WORK_DIR / style, MINUTES, run_dir))
    join_styles(
        read_manifest(run_dir)[0]["restyler"],
        [WORK_DIR / style / "restyler" for style in STYLES],
        staging_dir / "restyler",
    )
    return run_dir


# Each writes its stage into a staging directory, and returns the run that it came from.
BUILDERS = {"small": build_small, "styles": build_styles, "template": build_template}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=BUILDERS)
    name = parser.parse_args().name
    with tempfile.TemporaryDirectory() as staging_dir:
        run_dir = BUILDERS[name](Path(staging_dir))
        stage_dirs = {path.name: path for path in Path(staging_dir).iterdir()}
        fingerprints = read_training_fingerprints(run_dir) if name == "small" else set()
        shutil.rmtree(SHIPPED_DIR / name, ignore_errors=True)
        save_model_dir(stage_dirs, read_manifest(run_dir)[1], fingerprints, SHIPPED_DIR / name)


if __name__ == "__main__":
    main()
