"""The manual's commands are accepted, its Python examples run, and its links resolve.

The same holds for the examples of the released manual, in `tests/stored/manual.md`.
"""

import re
import shlex
import sys
import types
from pathlib import Path

import pytest
import torch
import typer
import yaml
from PIL import Image

from stylecap.cli.main import app
from stylecap.evaluation.score_request import ScoreRequest
from stylecap.experiment.components import build_components
from stylecap.nn.words import shifted
from stylecap.text.tokenizers.vocabulary import END, PAD, START, UNKNOWN

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED_MANUAL = ROOT / "tests/stored/manual.md"
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"(?:^|\| |\$ )(?:python (train|evaluate)\.py|stylecap )(.*)", re.M)


def list_blocks(page, language):
    return [code for tag, code in CODE_BLOCK.findall(page.read_text()) if tag == language]


def list_commands():
    commands = {
        tuple(shlex.split(f"{program} {rest.partition(' > ')[0]}", comments=True))
        for page in (*PAGES, RELEASED_MANUAL)
        for block in list_blocks(page, "")
        for program, rest in COMMAND.findall(block.replace("\\\n", ""))
    }
    return sorted(commands)


def list_python_examples():
    """Each page's blocks. A released block that a page still has is run only there."""
    examples = {page.name: list_blocks(page, "python") for page in PAGES}
    current = {code for blocks in examples.values() for code in blocks}
    examples["released"] = [
        code for code in list_blocks(RELEASED_MANUAL, "python") if code not in current
    ]
    return [pytest.param(blocks, id=name) for name, blocks in examples.items() if blocks]


def list_config_keys(path):
    """The keys of a config file, as they are written on the command line."""
    config = yaml.safe_load(path.read_text())
    config.pop("defaults", None)
    prefix = {"stage": "stages.<name>.", "trainer": "trainer."}.get(path.parent.name)
    keys = []
    for name, value in config.items():
        if prefix:
            keys.append(prefix + name)
        elif isinstance(value, dict) and value:
            keys += [f"{name}.{child}" for child in value if child != "_target_"]
        else:
            keys.append(name)
    return keys


def test_the_configuration_reference_has_every_key():
    paths = [ROOT / "conf/train.yaml"]
    for group in ("stage", "trainer", "scale"):
        paths += ROOT.glob(f"conf/{group}/*.yaml")
    keys = {key for path in paths for key in list_config_keys(path)}
    assert {"seed", "scale", "optimizer.lr", "trainer.devices", "stages.<name>.steps"} <= keys
    documented_keys = re.findall(
        r"^\| `([^`]+)` \|", (ROOT / "docs/configuration.md").read_text(), re.M
    )
    missing_keys = sorted(keys - set(documented_keys))
    assert not missing_keys, f"Add a row to docs/configuration.md for each of {missing_keys}."


def test_the_task_example_gives_batches_of_the_documented_shapes(tmp_path, monkeypatch):
    blocks = list_blocks(ROOT / "docs/architecture.md", "python")
    [code] = [block for block in blocks if block.startswith("# short_captions.py")]
    (tmp_path / "short_captions.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    model, data = build_components(
        "experiment=show_tell",
        "limit=8",
        "trainer=cpu",
        "stages.show_tell.task._target_=short_captions.build_shortest_caption_task",
    )
    examples = data.task.train[:3]
    assert [len(example.references) for example in examples] == [1, 1, 1]

    targets = [example.references[0] for example in examples]
    batch = data.schema.build_batch(examples, data.images, targets)
    assert (batch.photos.shape, batch.photos.dtype) == ((3, 1, 768), torch.float16)
    assert (batch.style.shape, batch.source) == ((3,), None)
    assert (PAD, START, END, UNKNOWN) == (0, 1, 2, 3)
    vocabulary_size = len(data.schema.target)
    log_probs = model.compute_log_probs(batch, shifted(batch.target))
    assert log_probs.shape == (*batch.target.shape, vocabulary_size)
    step_log_probs, _ = model.step(model.start(batch), torch.full((3, 1), START))
    assert step_log_probs.shape == (3, 1, vocabulary_size)
    assert model.loss(batch).shape == ()


@pytest.mark.parametrize("words", list_commands(), ids=" ".join)
def test_a_command_is_accepted(words, stylecap, demo):
    program, *arguments = words
    if any(word.startswith("predictions=") for word in arguments):
        assert ScoreRequest.parse(arguments).references
    elif program in ("train", "evaluate"):
        settings = [re.sub(r"^run=.*", f"run={demo}", word) for word in arguments if word != "-m"]
        settings = [word if "[" in word else word.partition(",")[0] for word in settings]
        assert "stages:" in stylecap(program, *settings, "--cfg", "job").out
    else:
        command = typer.main.get_command(app).commands[program]
        if hasattr(command, "commands"):
            command, arguments = command.commands[arguments[0]], arguments[1:]
        assert command.make_context(program, arguments).command is command


@pytest.mark.parametrize("blocks", list_python_examples())
def test_the_python_examples_of_a_page_run(blocks, cat, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.open(cat).save("dog.jpg")
    references = [["a dog runs on the grass"], ["two cats sleep on a sofa"]]
    # A real module, since dataclasses and saved models look up a class's module by name.
    module = types.ModuleType("manual_example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    # The variables that a fragment assumes.
    vars(module).update(
        self=types.SimpleNamespace(log=lambda name, metric: metric.compute()),
        texts=["a dog runs", "a cat sleeps"],
        samples=["a dog runs", "a cat sleeps"],
        ids=["1", "2"],
        references=references,
        training_references=references,
        their_references=references,
    )
    initial_names = set(vars(module))
    for code in blocks:
        exec(compile(code, "<manual>", "exec"), vars(module))
    assert set(vars(module)) - initial_names - {"__builtins__"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_scripts_exist(page):
    text = page.read_text()
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert heading in anchors
    assert all((ROOT / script).exists() for script in re.findall(r"python (\S+\.py)", text))
