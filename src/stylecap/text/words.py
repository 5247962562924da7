"""Word-level tokenization: lowercase, with commas and full stops as the only punctuation."""

import re
import unicodedata
from collections.abc import Sequence

_TOKEN = re.compile(r"'s\b|[^\W_]+(?:(?:-|'(?!s\b))[^\W_]+)*|[,.]")
_PUNCTUATION_MAP = str.maketrans(
    {"’": "'", "‘": "'", ";": ",", ":": ",", "—": ",", "!": ".", "?": "."}
)
_PUNCTUATION = {",", "."}

FUNCTION_WORDS = frozenset(
    """
    a an the this that these those some any each every no all both either neither another other
    such i me my mine myself we us our ours ourselves you your yours yourself he him his himself
    she her hers herself it its itself they them their theirs themselves who whom whose which what
    am is are was were be been being have has had having do does did doing can could shall should
    would must might about above across after against along among around at before behind below
    between by down during for from in into of off on onto out over through to toward towards
    under up upon with within without and but or nor so if as because than though until when where
    while why how then there here not very too just only also now again once more most yes oh ah o
    's
    """.split()  # noqa: SIM905
)
SPEECH_TAG_VERBS = frozenset(["said", "says", "asked", "answered", "replied", "cried", "added"])


def tokenize_text(text: str) -> list[str]:
    """Split `text` into words and inner punctuation. Final punctuation is dropped."""
    text = unicodedata.normalize("NFC", text).lower().replace("--", ",").translate(_PUNCTUATION_MAP)
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        if token not in _PUNCTUATION or (tokens and tokens[-1] not in _PUNCTUATION):
            tokens.append(token)
    return tokens[:-1] if tokens and tokens[-1] in _PUNCTUATION else tokens


def split_words(text: str) -> list[str]:
    """Split `text` into lowercase words, without punctuation."""
    return [token for token in tokenize_text(text) if token not in _PUNCTUATION]


def list_ngrams(tokens: Sequence[str], order: int) -> list[tuple[str, ...]]:
    """List the n-grams of length `order`, in sequence."""
    return list(zip(*(tokens[start:] for start in range(order)), strict=False))


def pretokenize_text(text: str) -> str:
    """Convert `text` to the format of model inputs and targets: space-separated tokens."""
    return " ".join(tokenize_text(text))


def detokenize_text(tokens: str) -> str:
    """Convert space-separated `tokens` to a capitalized, punctuated sentence."""
    text = re.sub(r" (?=[,.]|'s\b)", "", tokens).strip(" ,.")
    text = re.sub(r"(?:^|(?<=\. ))\w|\bi\b(?!-)", lambda letter: letter[0].upper(), text)
    return f"{text}." if text else ""


def normalize_alphanumeric(text: str) -> str:
    """Return a key that is invariant to case, accents, whitespace and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
