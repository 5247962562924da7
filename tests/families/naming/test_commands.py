"""End-to-end tests of the naming model and the two naming analyses."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import stylecap as library
from stylecap.data.synthetic.scenes import generate_scenes
from stylecap.models.naming.synthetic_concepts import generate_scene_concepts
from stylecap.text.words import split_words

STORED_DIR = Path(__file__).parents[2] / "stored"
SCENES = generate_scenes(600, 60, 101)


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def write_wordnet(directory, parents):
    """`parents` maps a synset's space-separated lemmas to the first lemma of its hypernym."""
    directory.mkdir()
    offsets = {lemmas.split()[0]: f"{index:08}" for index, lemmas in enumerate(parents)}
    data_lines, index_lines = [], []
    for (lemmas, parent), offset in zip(parents.items(), offsets.values(), strict=True):
        link = f"001 @ {offsets[parent]} n 0000" if parent else "000"
        data_lines.append(
            f"{offset} 03 n 0{len(lemmas.split())} {' 0 '.join(lemmas.split())} 0 {link}"
        )
        index_lines += [f"{lemma} n 1 0 1 0 {offset}" for lemma in lemmas.split()]
    (directory / "data.noun").write_text("\n".join(data_lines))
    (directory / "index.noun").write_text("\n".join(index_lines))


def write_captions(directory, build_caption):
    """Write the scenes with `build_caption(shape, ground)` as captions. Return the overrides."""
    with (directory / "captions.csv").open("w") as file:
        rows = [
            (example.image, build_caption(*split_words(example.references[0])[1::4]))
            for example in SCENES.all()
        ]
        csv.writer(file).writerows([("image", "caption"), *rows])
    return ["data=own", "data.captions=captions.csv"]


def test_model_learns_a_context_dependent_name(stylecap, run_root):
    def build_caption(shape, ground):
        return f"There is a {'toy' if ground in ('beach', 'lake') else shape} near the {ground}."

    rows = "ablation.row=basic_name_visual_lang,frequency_described,ngram_biased,direct_to_noun"
    rows += ",direct_on_candidates"
    stylecap(
        "train",
        "ablation=naming_ranking",
        rows,
        *write_captions(run_root, build_caption),
        "run_dir=table",
    )
    full, described, ngram, direct, restricted = (
        float(row["average_precision"]) for row in read_csv(run_root / "table/table.csv")
    )
    assert min(full, direct, restricted) > 85 > max(described, ngram)
    assert "Precision by recall" in (run_root / "table/report.html").read_text()
    ball = read_csv(run_root / "table/0/exports/catalogue.csv")[0]
    assert (ball["synset"], set(ball["names"].split(", "))) == ("ball.n.01", {"ball", "toy"})
    assert float(ball["accuracy"]) > 90

    image = next(
        example.image
        for example in SCENES.test
        if split_words(example.references[0])[1::4] == ["box", "lake"]
    )
    output = json.loads(stylecap("name", image, "--model", "table/0", "--top", 2, "--json").out)
    assert set(output["text"].split(", ")) == {"toy", "lake"}
    assert library.load(run_root / "table/0").name(image, top=2) == [output["text"].split(", ")]
    assert (
        "does not name" in stylecap("name", image, "--model", STORED_DIR / "format-1", ok=False).err
    )


def test_context_analysis_finds_the_predictive_object(stylecap, run_root):
    write_wordnet(
        run_root / "dict", {"fruit": None, "orange": "fruit", "apple": "fruit", "dog": None}
    )
    categories = ["orange", "apple", "dog"]
    image_categories = {
        index: [
            category
            for category, is_present in enumerate([True, index % 2 == 1, index % 3 == 0])
            if is_present
        ]
        for index in range(60)
    }
    labels = {
        "images": [{"id": index, "file_name": f"{index}.jpg"} for index in image_categories],
        "categories": [{"id": index, "name": name} for index, name in enumerate(categories)],
        "annotations": [
            {"image_id": index, "category_id": category}
            for index, category_ids in image_categories.items()
            for category in category_ids
        ],
    }
    annotations = [
        {"image_id": index, "caption": f"Here are the {'fruits' if index % 2 else 'oranges'}."}
        for index in image_categories
    ]
    (run_root / "labels.json").write_text(json.dumps(labels))
    (run_root / "captions.json").write_text(json.dumps(labels | {"annotations": annotations}))
    options = ["analysis.labels=labels.json", "analysis.captions=captions.json", "wordnet=dict"]
    stylecap("train", "ablation=naming_context", *options, "run_dir=pilot")
    orange, *others = read_csv(run_root / "pilot/concepts.csv")
    assert (orange["concept"], orange["context"].split(", ")[0]) == ("orange", "apple")
    assert float(orange["forest"]) == 100 and float(orange["frequent"]) < 55
    assert [row["gain"] for row in others] == ["", ""]
    assert list(read_csv(run_root / "pilot/table.csv")[0].values()) == ["ours", "3", "1", "1"]
    conflicting_options = ["analysis.folds=2", "run_dir=pilot"]
    assert (
        "other work"
        in stylecap(
            "train", "ablation=naming_context", *options, *conflicting_options, ok=False
        ).err
    )


def test_taxonomy_analysis_counts_names_by_rank(stylecap, run_root):
    animals = {"bear ursidae": "animal", "polar_bear": "bear", "lion": "animal"}
    write_wordnet(run_root / "dict", {"animal": None} | animals)
    for shape, animal in {"ball": "polar_bear", "box": "lion"}.items():
        shutil.copytree(
            generate_scene_concepts() / f"{shape}.n.01", run_root / f"concepts/{animal}.n.01"
        )
    (run_root / "species.csv").write_text(
        "common_name,order,family,genus,species\n"
        "Polar Bear,Carnivora,Ursidae,Ursus,Ursus maritimus\n"
    )

    def build_caption(shape, ground):
        name = "polar bear" if ground == "lake" else "bear"
        return f"We saw a {name if shape == 'ball' else 'wall'}."

    options = [
        "wordnet=dict",
        "concepts=concepts",
        "analysis.classes.Mammalia.taxonomy=species.csv",
    ]
    options += ["analysis.classes.Aves=null", *write_captions(run_root, build_caption)]
    stylecap("train", "ablation=naming_taxonomy", *options, "run_dir=ranks")
    [bear] = read_csv(run_root / "ranks/table.csv")
    assert bear["animal"] == "Ursus maritimus"
    assert (float(bear["species"]), float(bear["family"])) == pytest.approx((25, 75), abs=8)
    assert (run_root / "ranks/report.html").read_text().count("<image ") == int(bear["mentions"])


def test_mixed_precision_loss_matches_float32(stylecap, run_root):
    def get_first_loss(precision):
        options = ["experiment=naming", "limit=60", "trainer.max_steps=2", "metrics.names=[chrf]"]
        stylecap("train", *options, f"trainer.precision={precision}", f"run_dir={precision}")
        rows = (run_root / precision / "curves.csv").read_text().splitlines()
        return next(float(row.split(",")[3]) for row in rows if "train_loss" in row)

    assert get_first_loss("bf16-mixed") == pytest.approx(get_first_loss("32"), rel=0.03)
