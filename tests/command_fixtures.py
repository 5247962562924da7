"""Fixtures that run the `stylecap` command, shared by tests/commands and tests/families."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest
from PIL import Image

from stylecap.cli.main import main
from stylecap.model_files import DEFAULT_RESTYLER, SHIPPED_MODELS

SMALL_RUN_OVERRIDES = ["limit=41", "trainer.max_steps=12", "metrics.names=[bleu4,cider]"]


@dataclass
class CommandResult:
    """Captured stdout and stderr, named as in pytest's `CaptureResult`."""

    out: str
    err: str


class RunDirectory(type(Path())):
    """A path with accessors for the files of a run."""

    @property
    def metrics(self):
        return json.loads((self / "metrics.json").read_text())

    @property
    def predictions(self):
        return [json.loads(line) for line in (self / "predictions.jsonl").read_text().splitlines()]

    @property
    def curves(self):
        """The values of `curves.csv`, by `stage/name` and then by step."""
        from stylecap.reports.record import RunRecord

        return {name: dict(points) for name, points in RunRecord.read(self).curves.items()}

    def read_checkpoint(self, stage):
        import torch

        return torch.load(self / f"checkpoints/{stage}.ckpt", weights_only=True)

    def has_weights_of(self, other):
        import torch
        from safetensors.torch import load_file

        paths = [sorted(run.glob("model/*/weights.safetensors")) for run in (self, other)]
        state_dicts = [tuple(map(load_file, pair)) for pair in zip(*paths, strict=True)]
        assert state_dicts
        return all(
            torch.equal(actual[key], expected[key])
            for actual, expected in state_dicts
            for key in actual
        )


def call_stylecap(*arguments, ok=True):
    """Run the command in this process, to import torch only once. `ok` is the expected outcome."""
    stdout, stderr = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(stdout), redirect_stderr(stderr):
        patch.setattr("sys.argv", ["stylecap", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
    assert (not exit_info.value.code) == ok, stderr.getvalue()
    assert "Traceback" not in stderr.getvalue()
    return CommandResult(stdout.getvalue(), stderr.getvalue())


@pytest.fixture
def stylecap(tmp_path, monkeypatch):
    """`call_stylecap`, with `tmp_path` as the working directory."""
    monkeypatch.chdir(tmp_path)
    return call_stylecap


@pytest.fixture
def small():
    """Overrides for a run that takes about a second."""
    return SMALL_RUN_OVERRIDES


@pytest.fixture
def run_root(tmp_path):
    """`tmp_path`, such that `run_root / "name"` is a `RunDirectory`."""
    return RunDirectory(tmp_path)


@pytest.fixture
def train(stylecap, run_root):
    """A function that trains a small run, by default Show and Tell, and returns its directory."""

    def train_run(name, *overrides):
        arguments = [*SMALL_RUN_OVERRIDES, f"run_dir={name}", *overrides]
        stylecap("train", "experiment=show_tell", *arguments)
        return run_root / name

    return train_run


@pytest.fixture
def template_styles(monkeypatch):
    """Make the template the default restyler, because it is far faster than the shipped one."""
    monkeypatch.setitem(SHIPPED_MODELS, DEFAULT_RESTYLER, SHIPPED_MODELS["shipped-template"])


@pytest.fixture(scope="session")
def cat(tmp_path_factory):
    """The path of a real image of a cat."""
    from skimage.data import chelsea

    path = tmp_path_factory.mktemp("images") / "chelsea.png"
    Image.fromarray(chelsea()).save(path)
    return path


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The run directory of `make demo`."""
    run_dir = RunDirectory(tmp_path_factory.mktemp("demo"))
    call_stylecap("train", f"run_dir={run_dir}")
    return run_dir
