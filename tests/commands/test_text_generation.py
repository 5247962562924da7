"""Task pipelines, decode overrides, streaming output and verbatim text of saved models."""

import io
from pathlib import Path

import pytest
import yaml

import stylecap as library
from stylecap.data.synthetic.scenes import generate_scenes
from stylecap.errors import StylecapError
from stylecap.inference.model_sequence import ModelSequence
from stylecap.models.model_dir import read_manifest, save_model_dir
from stylecap.models.template_restyler.model import TemplateRestyler

pytestmark = pytest.mark.usefixtures("template_styles")

STORED = Path(__file__).parents[1] / "stored"
TEXT_COMMANDS = [
    ["restyle", "--style", "romance"],
    ["translate", "--model", STORED / "format-1-translate"],
    ["simplify", "--model", STORED / "format-1-simplify"],
]


@pytest.fixture(scope="module")
def shipped():
    return library.load()


@pytest.mark.parametrize("factual", [{}, {"strength": 0.5}, {"style": "romance", "strength": 0}])
def test_decode_overrides_apply_to_a_plain_caption(factual, shipped, cat):
    [default] = shipped.caption(cat, **factual)
    samples = [shipped.caption(cat, sample=True, seed=seed, **factual)[0] for seed in (1, 2, 3, 1)]
    assert len(set(samples)) == 3
    assert samples[0] == samples[3]
    assert len(shipped.caption(cat, max_length=3, **factual)[0].split()) <= 3
    [hypotheses] = shipped.caption(cat, n_best=5, **factual)
    assert len(set(hypotheses)) == 5
    assert all(text[0].isupper() and text.endswith(".") for text in hypotheses)
    assert shipped.caption(cat, **factual) == [default]


def test_decode_overrides_apply_to_a_styled_caption(shipped, cat):
    [default], [short] = (
        shipped.caption(cat, "romance", **options) for options in ({}, {"max_length": 3})
    )
    assert short != default
    [hypotheses] = shipped.restyle(["A dog runs. A cat sleeps."], "romance", n_best=3)
    assert len(set(hypotheses)) == 3


def test_override_without_effect_is_an_error(shipped, cat):
    with pytest.raises(StylecapError, match="max_length=5 has no effect on restyle"):
        shipped.restyle(["A dog runs."], "romance", max_length=5)
    with pytest.raises(StylecapError, match="sample=True has no effect"):
        shipped.caption(cat, captioner="some/model", sample=True)
    with pytest.raises(StylecapError, match="Did you mean max_length"):
        shipped.caption(cat, max_lenght=5)


def test_restyle_preserves_symbols(stylecap, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("It is 31°C ±4\n".encode())))
    assert stylecap("restyle", "--style", "romance", "--strength", 0).out == "It is 31°C ±4\n"


def test_restyle_preserves_acronyms(shipped):
    uppercase, mixed = shipped.restyle(
        ["A NASA ROCKET STANDS.", "A NASA rocket stands."], "romance"
    )
    assert "NASA ROCKET" in uppercase
    assert uppercase.isupper()
    assert "NASA rocket" in mixed


@pytest.mark.parametrize("command", TEXT_COMMANDS, ids=lambda command: command[0])
@pytest.mark.parametrize("other_script", ["Кошка спит.", "猫が寝る。", "Я купил iPhone."])
def test_sentence_in_another_script_is_copied(command, other_script, stylecap, tmp_path):
    sentence = "The old box falls toward the road."
    lines = [sentence, f"{sentence} {other_script} {sentence}"]
    (tmp_path / "in.txt").write_text("\n".join(lines), "utf-8")
    alone, mixed = stylecap(*command, "in.txt").out.splitlines()
    assert mixed == f"{alone} {other_script} {alone}"


@pytest.mark.parametrize("command", TEXT_COMMANDS, ids=lambda command: command[0])
def test_interrupted_job_keeps_its_finished_lines(command, stylecap, tmp_path, monkeypatch):
    method_name = "restyle" if command[0] == "restyle" else "generate"
    original_method, batch_sizes = getattr(ModelSequence, method_name), []

    def interrupt_second_batch(self, examples, *arguments):
        if batch_sizes:
            raise KeyboardInterrupt
        batch_sizes.append(len(examples))
        return original_method(self, examples, *arguments)

    monkeypatch.setattr(ModelSequence, method_name, interrupt_second_batch)
    (tmp_path / "in.txt").write_text(
        "".join(f"The box falls {index} times.\n" for index in range(600))
    )
    output = stylecap(*command, "in.txt", ok=False).out
    assert [len(output.splitlines())] == batch_sizes


@pytest.mark.parametrize(
    ("model_dir", "class_name", "methods"),
    [
        (None, "CaptionPipeline", {"caption", "restyle"}),
        (STORED / "format-1-translate", "TranslationPipeline", {"translate"}),
        (STORED / "format-1-simplify", "SimplificationPipeline", {"simplify"}),
        (STORED / "format-1-name", "NamingPipeline", {"name"}),
    ],
)
def test_load_returns_the_pipeline_of_the_task(model_dir, class_name, methods):
    pipeline = library.load(model_dir)
    all_methods = {"caption", "restyle", "translate", "simplify", "name"}
    assert type(pipeline).__name__ == class_name
    assert all_methods.intersection(dir(pipeline)) == methods


@pytest.mark.parametrize("command", [["caption"], ["name"], ["restyle", "--style", "romance"]])
def test_command_of_another_task_is_an_error(command, stylecap, tmp_path):
    (tmp_path / "in.txt").write_text("A dog runs.")
    result = stylecap(*command, "in.txt", "--model", STORED / "format-1-translate", ok=False)
    [message] = result.err.splitlines()
    assert f"translation model, and does not {command[0]}. Use `stylecap translate`" in message


def test_rejected_rewrite_keeps_the_plain_sentence(stylecap, tmp_path, monkeypatch):
    def reject_dog_sentences(self, sentences, style, config, seeds):
        return [[] if "dog" in sentence else [("Restyled.", 0.0)] for sentence in sentences]

    monkeypatch.setattr(TemplateRestyler, "restyle", reject_dog_sentences)
    (tmp_path / "in.txt").write_text("A dog runs. A cat sleeps.")
    result = stylecap("restyle", "in.txt", "--style", "romance")
    assert result.out == "A dog runs. Restyled.\n"
    assert "Kept the plain sentence 'A dog runs.'" in result.err
    assert "cat" not in result.err


@pytest.fixture
def restyler_run(stylecap, run_root):
    """The shipped captioner and template in a run directory whose test split has two images."""
    options = ["limit=2", "styles.romance=null", "metrics.names=[bleu4]", "backbone=clip"]
    config = yaml.safe_load(
        stylecap("train", "experiment=semstyle_plus", *options, "--cfg", "job", "--resolve").out
    )
    (captioner_dirs, captioner_configs), (restyler_dirs, restyler_configs) = map(
        read_manifest, ("shipped-small", "shipped-template")
    )
    stage_dirs, configs = captioner_dirs | restyler_dirs, captioner_configs | restyler_configs
    save_model_dir(stage_dirs, configs, set(), run_root / "run/model")
    (run_root / "run/config.yaml").write_text(yaml.safe_dump(config))
    return run_root / "run"


# The restyler's saved beam_size is already 1, and the captioner's is 3.
@pytest.mark.parametrize("options", [{"beam_size": 1}, {"max_length": 4}], ids=str)
def test_evaluate_applies_decode_overrides_as_caption_does(
    options, restyler_run, stylecap, run_root
):
    pipeline = library.load(restyler_run)
    overrides = [f"decode.{name}={value}" for name, value in options.items()]
    stylecap("evaluate", f"run={restyler_run}", *overrides, "run_dir=scored")
    paths = {example.id: example.image for example in generate_scenes(600, 60, 101).test}
    for style in ("romance", "factual"):
        rows = [row for row in (run_root / "scored").predictions if row["style"] == style]
        images = [paths[row["id"]] for row in rows]
        expected = pipeline.caption(images, style, **options)
        assert [row["text"] for row in rows] == expected
    assert expected != pipeline.caption(images)
