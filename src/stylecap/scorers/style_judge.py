"""The style factor of `style_joint`: a classifier of each style's books against the others'."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from stylecap.data.example import hash_to_unit_interval
from stylecap.errors import StylecapError
from stylecap.metrics.inputs import check_texts
from stylecap.metrics.score import Score
from stylecap.text.words import FUNCTION_WORDS, SPEECH_TAG_VERBS, list_ngrams, split_words

# An n-gram in this fraction of the sentences of two styles is narration, and not style.
_SHARED_FREQUENCY = 0.005
# Without a limit, the style with the most text would own every rare word.
_MAX_SIZE_RATIO = 2
_SMOOTHING = 0.5


class StyleJudge:
    """Naive Bayes over the unigrams and bigrams that a rewrite adds to its plain caption.

    It ignores speech tags, n-grams of function words alone, and n-grams that styles share.

    Args:
        sentences_by_style: Book sentences of at least two styles, which no model trained on.
    """

    def __init__(self, sentences_by_style: Mapping[str, Sequence[str]]) -> None:
        self.styles = sorted(sentences_by_style)
        groups = [
            sorted(sentences_by_style[style], key=hash_to_unit_interval) for style in self.styles
        ]
        self._sizes = list(map(len, groups))
        if len(groups) < 2 or not all(self._sizes):
            raise StylecapError("The style judge is fitted on at least two styles. Add another.")
        self._vectorizer = CountVectorizer(analyzer=list)
        features = self._vectorizer.fit_transform(
            [_extract_ngrams(sentence) for group in groups for sentence in group]
        )
        labels = np.repeat(np.arange(len(groups)), self._sizes)
        frequencies = np.vstack([features[labels == label].mean(0) for label in range(len(groups))])
        self._is_distinctive = np.sort(np.asarray(frequencies), 0)[-2] < _SHARED_FREQUENCY
        if not self._is_distinctive.any():
            raise StylecapError(
                f"The books of {' and '.join(self.styles)} have the same words. Give each style "
                "its own books."
            )
        positions = np.concatenate([np.arange(size) for size in self._sizes])
        is_sampled = positions < _MAX_SIZE_RATIO * min(self._sizes)
        self._model = MultinomialNB(alpha=_SMOOTHING, fit_prior=False)
        self._model.fit(features[is_sampled][:, self._is_distinctive], labels[is_sampled])

    def score(self, texts: Sequence[str], factual_texts: Sequence[str], style: str) -> Score:
        """Return the probability of `style`, rescaled so that chance is 0 and certainty is 100.

        Args:
            texts: The rewrites.
            factual_texts: The caption that each one rewrites.
            style: The expected style.
        """
        check_texts(texts, sources=factual_texts)
        features = self._vectorizer.transform(
            [
                _extract_ngrams(text) - _extract_ngrams(factual_text)
                for text, factual_text in zip(texts, factual_texts, strict=True)
            ]
        )
        probabilities = self._model.predict_proba(features[:, self._is_distinctive])
        base_rate = 1 / len(self.styles)
        values = (probabilities[:, self.styles.index(style)] - base_rate) / (1 - base_rate)
        books = "+".join(map("{}={}".format, self.styles, self._sizes, strict=True))
        return Score.from_item_values(f"style|naive-bayes|books:{books}", 100 * values.clip(0))


def _extract_ngrams(text: str) -> set[tuple[str, ...]]:
    words = split_words(text)
    return {
        ngram
        for ngram in (*list_ngrams(words, 1), *list_ngrams(words, 2))
        if SPEECH_TAG_VERBS.isdisjoint(ngram) and not FUNCTION_WORDS.issuperset(ngram)
    }
