"""Each `scale=paper` experiment, on synthetic data in the file layout of its real data sets.

With STYLECAP_BACKBONES=1 each also uses its real backbone: minutes, and 2 GB of weights.
"""

import json
import os
import random
import shutil

import pytest
import yaml

from stylecap.data.synthetic.german_scenes import generate_descriptions, generate_translations
from stylecap.data.synthetic.rewrites import generate_rewrites
from stylecap.data.synthetic.scenes import generate_book, generate_scenes, generate_sentiment_scenes
from stylecap.locations import CONFIG_DIR
from stylecap.models.naming.synthetic_concepts import generate_scene_concepts

EXPERIMENTS = sorted(path.stem for path in (CONFIG_DIR / "experiment").glob("*.yaml"))
SIZES, SPLITS = (40, 4, 4), ("train", "val", "test")


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    is_json = isinstance(content, dict)
    path.write_text(json.dumps(content) if is_json else "\n".join(content) + "\n", "utf-8")


def copy_image(example, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(example.image, path)
    return path.name


def get_coco_id(example):
    """COCO's releases test on even ids, and validate on odd ones."""
    split, _, index = example.image.stem.partition("-")
    return 100_000 + {"train": 0, "val": 1001, "test": 2000}[split] + 2 * int(index)


def write_coco(root):
    splits, karpathy = generate_scenes(*SIZES), []
    for part, examples in (("train", splits.train), ("val", splits.val + splits.test)):
        for year, prefix in ((2014, f"COCO_{part}2014_"), (2017, "")):
            image_dir = root / "coco" / f"{part}{year}"
            names = {
                example: copy_image(example, image_dir / f"{prefix}{get_coco_id(example):012}.jpg")
                for example in examples
            }
            annotations = [
                {"image_id": get_coco_id(example), "caption": text}
                for example in examples
                for text in example.references
            ]
            images = [
                {"id": get_coco_id(example), "file_name": name} for example, name in names.items()
            ]
            path = root / f"coco/annotations/captions_{image_dir.name}.json"
            write_file(path, {"images": images, "annotations": annotations})
            karpathy += [
                {
                    "filepath": image_dir.name,
                    "filename": name,
                    "cocoid": get_coco_id(example),
                    "sentids": [],
                }
                | {
                    "split": example.id.split("-")[0],
                    "sentences": [{"raw": text} for text in example.references],
                }
                for example, name in names.items()
                if year == 2014
            ]
    write_file(root / "coco/dataset_coco.json", {"images": karpathy})
    test_images = [{"fname": image["filename"]} for image in karpathy if image["split"] == "test"]
    write_file(root / "semstyle/semstyle_results_and_baselines.json", [json.dumps(test_images)])
    write_file(root / "bookcorpus/books_txt_full/Romance/1.txt", [generate_book().read_text()])


def write_senticap(root):
    splits, images = generate_sentiment_scenes(*SIZES), []
    for split, example in (
        (name, example) for name in SPLITS for example in splits[name] if example.word_labels
    ):
        sentence = {
            "tokens": example.references[0].split(),
            "word_sentiment": example.word_labels[0],
        }
        images.append(
            {
                "filename": copy_image(
                    example, root / f"coco/val2014/COCO_val2014_{get_coco_id(example):012}.jpg"
                )
            }
            | {
                "split": split,
                "sentences": [sentence | {"sentiment": int(example.style == "positive")}],
            }
        )
    write_file(root / "senticap/data/senticap_dataset.json", {"images": images})


def write_flickr(root):
    """FlickrStyle validates on the last 500 training photos."""
    splits, lines = generate_scenes(520, *SIZES[1:]), []
    for split, title in zip(SPLITS, ("train", "dev", "test"), strict=True):
        names = [
            copy_image(example, root / f"flickr8k/Images/{get_coco_id(example)}_a.jpg")
            for example in splits[split]
        ]
        write_file(root / f"flickr8k/Flickr_8k.{title}Images.txt", names)
        lines += zip(names, (example.references[0] for example in splits[split]), strict=True)
    write_file(root / "flickr8k/Flickr8k.token.txt", [f"{name}#0\t{text}" for name, text in lines])
    for file, ending in (("romantic/romantic", "in love"), ("humor/funny", "for fun")):
        path = root / f"flickrstyle/{file}_train.txt"
        write_file(path, [f"{text[:-1]} {ending}." for _, text in lines])
        write_file(path.with_name("train_ids.txt"), [name for name, _ in lines])


def write_multi30k(root):
    data = root / "multi30k/data"
    pairs, captions = (
        generate_translations("en", "de", True, *SIZES),
        generate_descriptions(["en", "de"], *SIZES),
    )
    for split, name in zip(SPLITS, ("train", "val", "test_2016"), strict=True):
        task1_name = name + "_flickr" * (split == "test")
        names = [
            copy_image(example, root / f"flickr30k/images/{get_coco_id(example)}.jpg")
            for example in pairs[split]
        ]
        write_file(data / f"task1/image_splits/{task1_name}.txt", names)
        write_file(
            data / f"task1/raw/{task1_name}.en", [example.source for example in pairs[split]]
        )
        write_file(
            data / f"task1/raw/{task1_name}.de", [example.references[0] for example in pairs[split]]
        )
        write_file(data / f"task2/image_splits/{name}_images.txt", names)
        for language, index in (
            (language, index) for language in ("en", "de") for index in range(5)
        ):
            texts = [
                example.references[index % 3]
                for example in captions[split]
                if example.language == language
            ]
            write_file(data / f"task2/raw/{name}.{index + 1}.{language}", texts)
    others = generate_translations("en", "de", False, *SIZES, seed=1).train
    write_file(root / "wmt/general.en", [example.source for example in others])
    for name in ("general.de", "sdewac.txt"):
        write_file(root / "wmt" / name, [example.references[0] for example in others])


def write_newsela(root):
    pairs, rows = (
        generate_rewrites(100, 0, 0).train,
        ["slug,language,title,grade_level,version,filename"],
    )
    for index in range(10):
        versions = zip(
            *((example.source, example.references[0]) for example in pairs[index::10]), strict=True
        )
        for version, texts in enumerate(versions):
            name = f"story-{index}.en.{version}.txt"
            write_file(
                root / "newsela/articles" / name,
                [f"{text[:-1]} in the old town." for text in texts],
            )
            rows.append(f"story-{index},en,Story,9.0,{version},{name}")
    write_file(root / "newsela/articles_metadata.csv", rows)
    rng, words = random.Random(0), ("last", "year", "the", "vessel")
    vectors = [" ".join([word, *(f"{rng.random():.3f}" for _ in range(300))]) for word in words]
    write_file(root / "glove/glove.840B.300d.txt", vectors)


def write_sbu(root):
    examples, image_dir = generate_scenes(80, *SIZES[1:]).train, root / "sbu/dataset"
    names = [
        copy_image(example, image_dir / f"{get_coco_id(example)}_0123456789.jpg")
        for example in examples
    ]
    write_file(
        image_dir / "SBU_captioned_photo_dataset_urls.txt",
        [f"http://a.test/{name}" for name in names],
    )
    write_file(
        image_dir / "SBU_captioned_photo_dataset_captions.txt",
        [example.references[0] for example in examples],
    )
    for path in generate_scene_concepts().glob("*/[1-3]?.png"):
        (concept := root / "imagenet_flickr" / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, concept)


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for write_dataset in (
        write_coco,
        write_senticap,
        write_flickr,
        write_multi30k,
        write_newsela,
        write_sbu,
    ):
        write_dataset(root)
    return root


def compose_paper_config(stylecap, experiment, *overrides):
    options = [f"experiment={experiment}", "scale=paper", *overrides]
    return yaml.safe_load(stylecap("train", *options, "--cfg", "job", "--resolve").out)


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_recipe_trains_on_its_dataset_layouts(experiment, data_dir, stylecap, run_root):
    config = compose_paper_config(
        stylecap, experiment, f"data_dir={data_dir}", "trainer.max_steps=2"
    )
    config["limit"] = 40
    for stage in config["stages"].values():
        stage |= {"batch_size": 4, "validations": 1, "val_items": 2}
        if stage["task"].get("vectors") == "en_core_web_md":
            stage["task"]["vectors"] = None
        if "wordnet" in stage["task"]:
            stage["task"] |= {"wordnet": "generated", "min_photos": 1, "threshold": 0.1}
    tiny = CONFIG_DIR.parent / "tests/stored/networks/style_transfer"
    if experiment == "simplifier":
        config["stages"]["simplifier"]["model"]["reranker"] = f"{tiny}/reranker"
    if experiment == "style_transfer":
        stage = config["stages"]["style_transfer"]
        stage["model"] |= {"name": f"{tiny}/decoder", "reranker": f"{tiny}/reranker"}
        stage["model"]["candidates"], stage["task"]["offered_styles"] = 1, ["noir"]
    if experiment == "vlm":
        name = str(CONFIG_DIR.parent / "tests/stored/pretrained/vlm")
        config["backbone"]["name"] = config["stages"]["vlm"]["model"]["name"] = name
    elif not os.environ.get("STYLECAP_BACKBONES"):
        config["backbone"] = {"name": "pixels", "size": 64}
        for stage in config["stages"].values():
            stage["subwords"] = stage["subwords"] and "google/flan-t5-small"
    elif config["backbone"].get("finetune"):
        # Not every mirror of the hub has ResNet-152.
        config["backbone"]["pretrained"] = False
    config["decode"] |= {"max_length": 4, "beam_size": 1 if config["decode"]["sample"] else 2}
    (run_root / "recipe.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    stylecap("train", "--config-path", run_root, "--config-name", "recipe", "run_dir=run")
    run = run_root / "run"
    scored = {name.rpartition("/")[2] for name in run.metrics["scores"]}
    is_german = {row.get("set") for row in run.predictions} == {"de"}
    assert scored == {*config["metrics"]["names"]} - ({"meteor"} if is_german else set())
    assert len({row["id"] for row in run.predictions}) == run.metrics["count"] >= 4
