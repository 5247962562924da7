"""The shipped captioner, and `restyle` and `learn-style` with the template restyler."""

import io
import json
import re
from itertools import product

import pytest

import stylecap as library
from stylecap.locations import SHIPPED_DIR

pytestmark = pytest.mark.usefixtures("template_styles")

STYLES = ["romance", "detective", "fairytale", "shakespeare"]
CAPTION = "Two men with no shirts are standing on a red boat."


@pytest.fixture(scope="module")
def shipped():
    return library.load()


def test_shipped_models_are_under_80_mb():
    assert sum(path.stat().st_size for path in SHIPPED_DIR.rglob("*")) < 80e6


def test_shipped_model_captions_an_image(stylecap, cat):
    factual = stylecap("caption", cat).out
    styled = json.loads(stylecap("caption", cat, "--style", "romance", "--json").out)["text"]
    assert re.search(r"\b(cat|dog)\b", factual)
    assert styled != factual.strip()
    assert stylecap("caption", cat, "--style", "romance", "--strength", 0).out == factual


@pytest.mark.parametrize("style", STYLES)
def test_style_preserves_counts_negation_and_prepositions(style, shipped):
    [text] = shipped.restyle([CAPTION], style)
    assert text != CAPTION
    assert re.search(
        r"two.* men.* with.* no.* shirts.* st(and|ood).* on.* red.* boat", text.lower()
    )


def test_restyle_is_independent_of_batching(shipped):
    other_lines = [
        "A dog runs.",
        "A tall woman in a long white dress is dancing with a man at night.",
    ]
    assert shipped.restyle([*other_lines, CAPTION], "romance")[2:] == shipped.restyle(
        [CAPTION], "romance"
    )


def test_restyle_copies_unsupported_lines_and_preserves_line_count(stylecap, monkeypatch):
    lines = [
        "Zoë walks to the café in Paris with $5.",
        "",
        "犬が走る",
        "Is it a dog?",
        "word " * 99,
    ]
    stdin = io.TextIOWrapper(io.BytesIO("\r\n".join(lines).encode("utf-8-sig")))
    monkeypatch.setattr("sys.stdin", stdin)
    first, *other_lines = stylecap("restyle", "--style", "detective").out.splitlines()
    assert re.search(r"Zoë.* café.* Paris.* \$5", first)
    assert other_lines == [line.strip() for line in lines[1:]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--style", "romanse"], "Did you mean romance"),
        (["--style", "romance", "--strength", 2], "strength"),
        (["--strength", 2], "strength"),
        (["--style", "no/such/directory"], "no/such/directory"),
    ],
)
def test_invalid_style_or_strength_is_an_error(options, message, stylecap, cat):
    assert message in stylecap("caption", cat, *options, ok=False).err


def test_trained_model_can_use_a_shipped_style(demo, stylecap, cat):
    factual, styled = (
        stylecap("caption", cat, "--model", demo, *options).out
        for options in ([], ["--style", "fairytale"])
    )
    assert styled != factual
    assert factual.split()[1] in styled


def test_hub_captioner_supplies_the_plain_caption(stylecap, monkeypatch, cat):
    requested_names = []

    def create_captioner(name, device):
        requested_names.append(name)
        return lambda images, prompt: ["A diagram of a steam engine."] * len(images)

    monkeypatch.setattr("stylecap.inference.captioning.HubCaptioner", create_captioner)
    options = ["caption", cat, "--captioner", "some/model"]
    assert stylecap(*options).out == "A diagram of a steam engine.\n"
    assert re.search(r". diagram of .* steam engine,", stylecap(*options, "--style", "romance").out)
    assert requested_names == ["some/model"] * 2


def generate_sentences(pattern):
    subjects = ["sailor", "cook", "captain", "parrot", "boy", "pirate"]
    verbs = ["walked to", "slept in", "jumped into", "sat on", "ran from", "climbed onto"]
    locations = ["boat", "harbour", "cabin", "island", "barrel", "deck", "cave"]
    return "\n\n".join(pattern.format(*words) for words in product(subjects, verbs, locations))


def test_learn_style_reproduces_the_style_of_a_book(stylecap, run_root):
    (run_root / "sea.txt").write_text(
        generate_sentences("And then the poor {} {} the {}, sweet sir."), "utf-16"
    )
    (run_root / "in.txt").write_text("A dog is running to a tree.")
    result = stylecap("learn-style", "sea.txt", "--output", "sea", "--minutes", 3)
    after, before = map(float, re.findall(r"\d+\.\d\d", result.out))
    assert after < 0.75 * before
    assert sum(path.stat().st_size for path in (run_root / "sea").rglob("*")) < 10e6
    text = stylecap("restyle", "in.txt", "--style", "sea").out
    assert re.fullmatch(r"And then the (poor )?dog .*running to the tree, sweet sir.\n", text)
    assert "already in use" in stylecap("learn-style", "sea.txt", "--output", "sea", ok=False).err


@pytest.mark.parametrize(
    ("book", "message"),
    [
        ("The sailor slept in the boat. " * 900, "too small"),
        (generate_sentences("Le {0} dormait dans un petit bateau, près du vieux port."), "English"),
        (None, "no books"),
    ],
    ids=["small", "French", "missing"],
)
def test_learn_style_rejects_an_invalid_book(book, message, stylecap, run_root):
    if book:
        (run_root / "book.txt").write_text(book, "utf-8")
    assert message in stylecap("learn-style", "book.txt", "--output", "new", ok=False).err
    assert not (run_root / "new").exists()
