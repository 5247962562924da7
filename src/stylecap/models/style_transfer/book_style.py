"""Derives a style from a book: its distinctive words, and the sentences that show them best."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from itertools import batched
from typing import Any

import torch
from torch import Tensor

from stylecap.models.style_transfer.facts import is_entity_word
from stylecap.models.style_transfer.keywords import PRIOR_COUNT
from stylecap.models.style_transfer.prompts import StyleSpec
from stylecap.text.words import FUNCTION_WORDS, SPEECH_TAG_VERBS, split_words

_MAX_BACKGROUND_SENTENCES = 128
_BATCH_SIZE = 16
_MAX_TOKENS = 48
_MIN_WORD_COUNT = 3
_KEYWORD_COUNT = 60
_WEIGHT_COUNT = 1000
_TOPIC_COUNT = 4
_SAMPLE_COUNT = 3
_SAMPLE_LENGTHS = range(10, 23)
_STOP_WORDS = FUNCTION_WORDS | SPEECH_TAG_VERBS
# Only lowercase words count, so no name can become a keyword.
_LOWERCASE_WORD = re.compile(r"(?<= )[a-z]{2,}(?![\w'’-])")


def derive_book_style(
    decoder: Any, tokenizer: Any, sentences: Sequence[str], deadline: float
) -> StyleSpec:
    """Derive a style from a book's sentences.

    A word is distinctive if the book uses it more often than the language model expects in the
    same contexts. Words that all novels share, such as "said", are therefore not distinctive.

    Args:
        decoder: The causal language model.
        tokenizer: Its tokenizer.
        sentences: Sentences that name nobody, in a fixed random order.
        deadline: The `time.monotonic()` after which no further batch is scored.
    """
    counts = Counter(word for sentence in sentences for word in _LOWERCASE_WORD.findall(sentence))
    frequent_words = [word for word, count in counts.items() if count >= _MIN_WORD_COUNT]
    expected_rates = estimate_token_rates(decoder, tokenizer, sentences, deadline)
    token_count = sum(map(len, tokenizer(list(sentences), add_special_tokens=False).input_ids))

    weights = {}
    for word in frequent_words:
        token_ids = tokenizer.encode(f" {word}", add_special_tokens=False)
        # The first token's rate is an upper bound for a word of several tokens.
        expected_count = expected_rates[token_ids[0]] * token_count
        ratio = (counts[word] + PRIOR_COUNT) / (expected_count + PRIOR_COUNT)
        weights[word] = round(float(ratio.log()), 2)
    ranked_words = sorted(weights, key=lambda word: (-weights[word], word))[:_WEIGHT_COUNT]
    weights = {word: weights[word] for word in ranked_words if weights[word] > 0}
    content_words = [word for word in weights if word not in _STOP_WORDS]
    topics = [word for word in content_words if not is_entity_word(word)][:_TOPIC_COUNT]
    # A noun as a hint, such as "hound", would put one into the scene.
    keywords = [word for word in content_words if not _may_be_noun(word)]
    return StyleSpec(
        description=f"The narrator of a book about {', '.join(topics)}.",
        samples=select_samples(sentences, weights),
        keywords=keywords[:_KEYWORD_COUNT],
        token_weights=weights,
    )


@torch.inference_mode()
def estimate_token_rates(
    decoder: Any, tokenizer: Any, sentences: Sequence[str], deadline: float
) -> Tensor:
    """Return the decoder's next-token distribution [vocabulary], averaged over all positions."""
    rows = tokenizer(
        list(sentences[:_MAX_BACKGROUND_SENTENCES]), truncation=True, max_length=_MAX_TOKENS
    ).input_ids
    sums = []
    for batch in batched(sorted(rows, key=len), _BATCH_SIZE, strict=False):
        tensors = [torch.tensor(row, device=decoder.device) for row in batch]
        input_ids = torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=-1)
        # Padding comes last, so the causal mask already hides it.
        logits = decoder(input_ids=input_ids.clamp(min=0), use_cache=False).logits
        sums.append(logits[input_ids >= 0].float().softmax(1).sum(0).cpu())
        if time.monotonic() > deadline:
            break
    total = torch.stack(sums).sum(0)
    return total / total.sum()


def select_samples(sentences: Sequence[str], weights: dict[str, float]) -> list[str]:
    """Select the sentences with the most distinctive words, each word counting only once."""
    word_sets = {
        sentence: set(words)
        for sentence in sentences
        if len(words := split_words(sentence)) in _SAMPLE_LENGTHS
    }
    remaining_weights = dict(weights)
    samples: list[str] = []
    while word_sets and len(samples) < _SAMPLE_COUNT:
        scores = {
            sentence: sum(remaining_weights.get(word, 0.0) for word in sorted(words))
            for sentence, words in word_sets.items()
        }
        samples.append(max(scores, key=scores.__getitem__))
        remaining_weights |= dict.fromkeys(word_sets.pop(samples[-1]), 0.0)
    return samples


def _may_be_noun(word: str) -> bool:
    from lemminflect import getAllLemmas

    lemmas_by_pos = getAllLemmas(word)
    return not lemmas_by_pos or "NOUN" in lemmas_by_pos
