"""Scores each style on human captions, one per Flickr8k image.

    python benchmarks/styles.py [--split val] [--captions 200] [STYLE=BOOKS ...]

By default those of `shipped-template`. A STYLE may be a directory from `learn-style`. The
classifiers are fitted on up to 8,000 sentences of BOOKS, which the style may have learned from.
"""

import argparse
from collections import Counter
from pathlib import Path

from common import DATA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import stylecap
from stylecap.data.datasets.flickr import read_flickr8k
from stylecap.data.datasets.style_sentences import read_style_sentences
from stylecap.data.example import sample_by_id
from stylecap.metrics.content.parsing import parse_texts
from stylecap.metrics.style import score_stock_phrase
from stylecap.scorers.classifier import StyleClassifier
from stylecap.text.words import split_words

SHIPPED_STYLES = ("romance", "detective", "fairytale", "shakespeare")


def compute_content_retention(sources: list[str], outputs: list[str]) -> float:
    """Return the percentage of content words whose form or lemma occurs in the output."""
    is_retained = [
        bool(
            {token.text.lower(), token.lemma}
            & {form for other in output_tokens for form in (other.text.lower(), other.lemma)}
        )
        for source_tokens, output_tokens in zip(
            parse_texts(sources), parse_texts(outputs), strict=True
        )
        for token in source_tokens
        if token.pos in ("NOUN", "PROPN", "VERB", "ADJ", "NUM")
    ]
    return 100 * sum(is_retained) / len(is_retained)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "styles", nargs="*", default=[f"{name}={DATA}/styles/{name}" for name in SHIPPED_STYLES]
    )
    parser.add_argument("--split", default="test")
    parser.add_argument("--captions", type=int, default=200)
    options = parser.parse_args()
    splits, model = read_flickr8k(str(DATA / "flickr8k")), stylecap.load("shipped-template")
    captions = [
        example.references[0] for example in sample_by_id(splits[options.split], options.captions)
    ]
    factual_captions = [text for example in splits.train[:1000] for text in example.references]

    books, outputs = {}, {}
    print("| Style | clf | Content words kept | stock_phrase | First caption |")
    for style, _, path in (pair.partition("=") for pair in options.styles):
        books[style] = read_style_sentences(style, [Path(path)], 8000)[0]
        outputs[style] = texts = model.restyle(captions, style)
        clf = StyleClassifier(books[style], factual_captions).score(texts).value
        scores = (
            clf,
            compute_content_retention(captions, texts),
            score_stock_phrase(texts, captions).value,
        )
        print(f"| {style} |", *(f"{value:.1f} |" for value in scores), f"{texts[0]} |", flush=True)
    if len(books) > 1:
        vectorizer = CountVectorizer(
            tokenizer=split_words, token_pattern=None, ngram_range=(1, 2), binary=True
        )
        classifier = make_pipeline(
            vectorizer, LogisticRegression(class_weight="balanced", max_iter=1000)
        )
        classifier.fit(
            *zip(*((text, style) for style in books for text in books[style]), strict=True)
        )
        for style, texts in outputs.items():
            print(
                style,
                "is classified as",
                dict(Counter(classifier.predict(texts).tolist()).most_common()),
            )


if __name__ == "__main__":
    main()
