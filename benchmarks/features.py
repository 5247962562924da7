"""Times every feature through each interface, on a small input and on 10x a typical input.

python benchmarks/features.py [FEATURE ...] [--translator RUN] [--simplifier RUN] [--namer RUN]

A command is timed from a cold start. Python is timed once its imports are done, loading included.
Each starts with no stored features, tags or stages. A model that is not given is trained at
scale=demo, and is then far smaller than a real one.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import cycle, islice
from pathlib import Path

from common import COMMAND, DATA
from gradio_client import Client, handle_file

import stylecap
from stylecap.cache import get_cache_root
from stylecap.cli.startup import load_pipeline
from stylecap.data.formats.caption_files import read_captions
from stylecap.files import read_lines
from stylecap.human_eval.study import Study

CACHE, DOWNLOADS = get_cache_root(), ("spacy", "meteor", "wordnet")
SHORT_RUN = ["experiment=show_tell", "trainer.max_steps=50"]
MODELS = {"translator": "translator", "simplifier": "simplifier", "namer": "naming"}

# style_reading.py times the default restyler.
TEMPLATE = "shipped-template"


def run_command(*arguments):
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)


def measure_seconds(job):
    """Time `job`, a command's arguments or a function, with an empty cache."""
    with tempfile.TemporaryDirectory() as temp_dir:
        for name in DOWNLOADS:
            (CACHE / name).mkdir(parents=True, exist_ok=True)
            Path(temp_dir, name).symlink_to(CACHE / name)
        os.environ["STYLECAP_CACHE"], start_time = temp_dir, time.perf_counter()
        try:
            job() if callable(job) else run_command(*job)
            return time.perf_counter() - start_time
        finally:
            os.environ["STYLECAP_CACHE"] = str(CACHE)


def create_temp_dir():
    return Path(tempfile.mkdtemp(dir=".")).absolute()


@cache
def get_or_train_run(*overrides):
    run_command("train", *overrides, f"run_dir={(directory := create_temp_dir())}")
    return directory


def get_model_dir(kind):
    return getattr(options, kind) or get_or_train_run(f"experiment={MODELS[kind]}")


def list_images(count):
    return sorted((DATA / "coco/val2017").iterdir())[:count]


def write_lines(lines):
    (path := create_temp_dir() / "input.txt").write_text(
        "".join(f"{line}\n" for line in lines), "utf-8"
    )
    return path


def read_coco_captions():
    return read_captions(DATA / "coco/annotations/captions_val2017.json")


def benchmark_usage(_):
    return {"command": ["--help"]}


def benchmark_caption(count):
    paths = list_images(count)
    return {
        "command": ["caption", *paths, "--model", TEMPLATE, "--style", "romance"],
        "python": lambda: load_pipeline(TEMPLATE, "captioning").caption(paths, "romance"),
    }


def benchmark_serve(count):
    """Timed from start-up until the last image has its plain and preselected styled captions."""

    def run_session():
        with socket.create_server(("127.0.0.1", 0)) as probe_socket:
            port = str(probe_socket.getsockname()[1])
        environment = os.environ | {"PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(
            [*COMMAND, "serve", "--model", TEMPLATE, "--port", port],
            stdout=subprocess.PIPE,
            env=environment,
            text=True,
        ) as server:
            try:
                next(line for line in server.stdout if port in line)
                client = Client(f"http://127.0.0.1:{port}", verbose=False, analytics_enabled=False)
                for path in list_images(count):
                    client.predict(handle_file(path), api_name="/image")
                    client.predict(api_name="/stream_results")
            finally:
                server.terminate()

    return {"command": run_session}


def benchmark_name(count):
    paths, run = list_images(count), get_model_dir("namer")
    return {
        "command": ["name", *paths, "--model", run],
        "python": lambda: stylecap.load(run).name(paths),
    }


def benchmark_restyle(count):
    lines = [caption.text.strip() for caption in read_coco_captions()[:count]]
    return {
        "command": ["restyle", write_lines(lines), "--model", TEMPLATE, "--style", "romance"],
        "python": lambda: stylecap.load(TEMPLATE).restyle(lines, "romance"),
    }


def benchmark_translate(count):
    lines, run = (
        [caption.text.strip() for caption in read_coco_captions()[:count]],
        get_model_dir("translator"),
    )
    return {
        "command": ["translate", write_lines(lines), "--model", run],
        "python": lambda: stylecap.load(run).translate(lines),
    }


def benchmark_simplify(count):
    lines = read_lines(DATA / "simplification/asset/dataset/asset.valid.orig")[:count]
    run = get_model_dir("simplifier")
    return {
        "command": ["simplify", write_lines(lines), "--model", run],
        "python": lambda: stylecap.load(run).simplify(lines),
    }


def benchmark_learn_style(count):
    """The training budget is 30 seconds."""
    books = sorted((DATA / "styles/romance").glob("*.txt"))[:count]
    return {
        "command": [
            "learn-style",
            *books,
            "--model",
            TEMPLATE,
            "--minutes",
            0.5,
            "--output",
            create_temp_dir(),
        ],
        "python": lambda: stylecap.learn_style(books, create_temp_dir(), 0.5, TEMPLATE),
    }


def benchmark_score(count):
    texts = cycle(entry.text.strip() for entry in read_coco_captions())
    references = {index: list(islice(texts, 5)) for index in range(count)}
    predictions = {index: next(texts) for index in references}
    files = [write_lines([json.dumps(entry)]) for entry in (predictions, references)]
    return {
        "command": ["evaluate", f"predictions={files[0]}", f"references={files[1]}"],
        "python": lambda: stylecap.score(predictions, references),
    }


def benchmark_pairs(count):
    rows = [
        json.dumps({"id": caption.id, "text": caption.text})
        for caption in read_coco_captions()[:count]
    ]
    return {"command": ["pairs", write_lines(rows)]}


def benchmark_align(count):
    directories = {level: create_temp_dir() for level in ("Adv", "Ele")}
    for level, directory in directories.items():
        texts = sorted(DATA.glob(f"onestopenglish/Texts-SeparatedByReadingLevel/{level}*/*.txt"))
        for number, path in enumerate(texts[:count]):
            shutil.copyfile(path, directory / f"{number}.txt")
    return {"command": ["align", *directories.values()]}


def benchmark_train(count):
    """50 steps. The sweep has three seeds."""
    overrides = [*SHORT_RUN, f"data.train={count}"]
    return {"command": ["train", *overrides], "sweep": ["train", "-m", *overrides, "seed=0,1,2"]}


def benchmark_evaluate(count):
    overrides = [f"run={get_or_train_run(*SHORT_RUN)}", f"data.test={count}"]
    return {
        "command": ["evaluate", *overrides],
        "sweep": ["evaluate", "-m", *overrides, "decode.beam_size=1,3,5"],
    }


def benchmark_compare(count):
    runs = [
        shutil.copytree(get_or_train_run(*SHORT_RUN), create_temp_dir() / "run")
        for _ in range(count)
    ]
    return {"command": ["compare", *runs]}


def benchmark_study_make(count):
    run = get_or_train_run(*SHORT_RUN, "data.test=400")
    return {"command": ["study", "make", run, "--items", count, "--output", create_temp_dir()]}


def benchmark_study_score(count):
    run_command(*(arguments := benchmark_study_make(40)["command"]))
    study = Study.load(directory := arguments[-1])
    for rater in range(count):
        answers = {
            index: {
                "rating": question.right["rating"][0]
                if question.right
                else "1234"[(index + rater) % 4]
            }
            for index, question in enumerate(study.questions)
        }
        saved = {"study": study.id, "rater": str(rater), "answers": answers}
        (directory / f"answers-{rater}.json").write_text(json.dumps(saved))
    return {"command": ["study", "score", directory]}


FEATURES = {
    benchmark_usage: ("", 1),
    benchmark_caption: ("images", 1, 300),
    benchmark_serve: ("images", 1, 10),
    benchmark_name: ("images", 1, 300),
    benchmark_restyle: ("lines", 1, 500),
    benchmark_translate: ("lines", 1, 5000),
    benchmark_simplify: ("lines", 1, 100),
    benchmark_learn_style: ("books", 1, 10),
    benchmark_score: ("items", 50, 50_000),
    benchmark_pairs: ("captions", 100, 25_000),
    benchmark_align: ("texts", 1, 180),
    benchmark_train: ("scenes", 60, 6000),
    benchmark_evaluate: ("scenes", 10, 1000),
    benchmark_compare: ("runs", 2, 50),
    benchmark_study_make: ("images", 4, 400),
    benchmark_study_score: ("raters", 1, 100),
}


def get_feature_name(feature):
    return feature.__name__.removeprefix("benchmark_")


if __name__ == "__main__":
    names = {get_feature_name(feature): feature for feature in FEATURES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", choices=names)
    for kind in MODELS:
        parser.add_argument(f"--{kind}", type=lambda path: Path(path).absolute())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp_dir:
        os.chdir(temp_dir)
        for feature in map(names.get, options.features or names):
            unit, *counts = FEATURES[feature]
            if "python" in (warm_up := feature(counts[0])) and feature is not benchmark_learn_style:
                measure_seconds(warm_up["python"])
            for count in counts:
                times = (
                    f"{interface} {measure_seconds(job):6.2f} s"
                    for interface, job in feature(count).items()
                )
                print(
                    f"{get_feature_name(feature):<12}{count:>7,} {unit:<9}",
                    *times,
                    sep="  ",
                    flush=True,
                )
