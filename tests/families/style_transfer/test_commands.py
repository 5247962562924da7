import json
import random

import pytest

from stylecap import load
from stylecap.cli.main import main
from stylecap.errors import StylecapError


@pytest.fixture(scope="module")
def trained_run(tmp_path_factory, model_settings, pairs_dir):
    """A run whose adapter has learned both styles of `pairs_dir` on a random decoder."""
    run_dir = tmp_path_factory.mktemp("style_transfer")
    overrides = [
        *(f"model.{name}={value}" for name, value in model_settings.items()),
        f"stages.style_transfer.task.pairs={pairs_dir}",
        "stages.style_transfer.task.offered_styles=[sailor,poet]",
        "stages.style_transfer.task.passes=75",
        "stages.style_transfer.validations=1",
        "stages.style_transfer.steps=150",
        "optimizer.lr=0.01",
        "decode.strength=0.1",
        "metrics.names=[bleu4]",
    ]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as exit_info:
        arguments = ["train", "experiment=style_transfer", f"run_dir={run_dir}", *overrides]
        patch.setattr("sys.argv", ["stylecap", *arguments])
        main()
    assert not exit_info.value.code
    return run_dir


@pytest.fixture
def restyle(stylecap, trained_run, tmp_path):
    def run(text, *options, ok=True):
        (tmp_path / "input.txt").write_text(text)
        return stylecap("restyle", "input.txt", "--model", trained_run, *options, ok=ok)

    return run


def test_the_adapter_learns_each_style_and_keeps_the_caption(restyle):
    captions = "A red star.\nA blue ring.\n"
    assert restyle(captions, "--style", "sailor").out.splitlines() == [
        "A red star lies ahoy, matey!",
        "A blue ring lies ahoy, matey!",
    ]
    assert restyle(captions, "--style-prompt", "poet").out.splitlines() == [
        "A red star sighs beneath the moon.",
        "A blue ring sighs beneath the moon.",
    ]


def test_strength_0_and_a_question_give_the_input(restyle):
    assert restyle("A red star.", "--style", "poet", "--strength", "0").out == "A red star.\n"
    assert restyle("Is it a star?", "--style", "poet").out == "Is it a star?\n"


def test_a_sentence_in_capitals_is_rewritten_in_capitals(restyle):
    assert restyle("A RED STAR.", "--style", "sailor").out == "A RED STAR LIES AHOY, MATEY!\n"


def test_a_setting_of_beam_search_is_an_error(trained_run):
    with pytest.raises(StylecapError, match="beam_size=3 has no effect"):
        load(trained_run).restyle("A red star.", "poet", beam_size=3)


def test_a_caption_whose_facts_every_candidate_loses_is_kept_with_a_warning(restyle):
    result = restyle("Eleven purple rings at 20°C.", "--style", "poet")
    assert result.out == "Eleven purple rings at 20°C.\n"
    assert "Kept the plain sentence" in result.err


def test_a_seed_repeats_alternatives(trained_run):
    pipeline = load(trained_run)

    def sample(seed):
        return pipeline.restyle("A red star.", "poet", seed, n_best=3, temperature=2.5)

    assert sample(1) == sample(1) != sample(2)


def test_json_lines_hold_the_alternatives(restyle):
    result = restyle("A red star.", "--style", "poet", "--n-best", "2", "--json")
    line = json.loads(result.out)
    assert line["source"] == "A red star."
    assert line["text"] == line["n_best"][0] == "A red star sighs beneath the moon."


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "Give --style or --style-prompt"),
        (["--style", "poet", "--style-prompt", "a poet"], "not both"),
        (["--style-prompt", " "], "1 to 1,000 characters"),
    ],
)
def test_a_style_is_given_in_exactly_one_way(restyle, options, expected):
    assert expected in restyle("A red star.", *options, ok=False).err


def test_learn_style_finds_a_books_words_and_none_of_its_names(stylecap, trained_run, tmp_path):
    rng = random.Random(0)
    words = ["harpoon", "gale", "deck", "wave", "rope", "oar", "tide", "foam"]
    sentences = [
        "The {} and the {} were ashore by the {} when the {} came.".format(*rng.sample(words, 4))
        for _ in range(400)
    ]
    sentences += ["And then it was that Queequeg came to the deck with the rope."] * 50
    (tmp_path / "book.txt").write_text("\n\n".join(sentences))
    (tmp_path / "pairs.csv").write_text("plain,styled\nA red star.,A red star in the gale.\n")
    options = ["--model", trained_run, "--description", "sailor", "--examples", "pairs.csv"]
    stylecap("learn-style", "book.txt", "--output", "whaler", *options)

    pipeline = load(tmp_path / "whaler")
    spec = pipeline.last_model.style_specs["whaler"]
    assert pipeline.styles == ["factual", "whaler"]
    assert spec.description == "sailor"
    assert spec.examples == [["A red star.", "A red star in the gale."]]
    assert "harpoon" in spec.token_weights
    assert "ashore" in spec.keywords
    assert "harpoon" not in spec.keywords
    assert "queequeg" not in repr(spec).lower()
