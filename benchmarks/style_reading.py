"""Writes the rewrites for a blind reading as JSON Lines, and prints each style's speed and guards.

    python benchmarks/style_reading.py OUTPUT.jsonl [--split test] [--captions 25] [STYLE ...]

A STYLE is a name, a directory from `learn-style`, or NAME=DESCRIPTION for a style prompt. By
default every style of `--model`. With `--few-shot MODEL`, a chat model rewrites instead, given a
packaged style's description and four of its pairs. `stylecap study make` reads the output.
"""

import argparse
import json
import random
import resource
import time
from itertools import batched
from pathlib import Path

import torch
from common import DATA
from transformers import AutoModelForCausalLM, AutoTokenizer

import stylecap
from stylecap.data.datasets.coco import read_val2017
from stylecap.data.example import FACTUAL
from stylecap.human_eval.style_design import sample_captions
from stylecap.metrics.style import score_stock_phrase
from stylecap.models.style_transfer.pairs import PACKAGED_PAIRS_DIR, read_named_styles
from stylecap.nn.lora import get_frozen_dtype
from stylecap.process import tune_process

EXAMPLE_COUNT, BATCH_SIZE, MAX_NEW_TOKENS = 4, 16, 48


def load_few_shot_restyler(name):
    """Return a function from captions and a style to greedy rewrites by the chat model `name`."""
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(name, dtype=get_frozen_dtype())
    styles = read_named_styles(PACKAGED_PAIRS_DIR)

    @torch.inference_mode()
    def restyle(captions, style):
        instruction = (
            "Rewrite each photo caption as one sentence in this style, and keep its facts: "
            + styles[style].descriptions[0]
        )
        messages = [{"role": "system", "content": instruction}]
        for caption, styled in random.Random(0).sample(styles[style].pairs, EXAMPLE_COUNT):
            messages += [
                {"role": "user", "content": caption},
                {"role": "assistant", "content": styled},
            ]
        texts = []
        for batch in batched(captions, BATCH_SIZE, strict=False):
            inputs = tokenizer.apply_chat_template(
                [[*messages, {"role": "user", "content": caption}] for caption in batch],
                add_generation_prompt=True,
                padding=True,
                return_tensors="pt",
                return_dict=True,
            )
            token_ids = model.generate(**inputs, do_sample=False, max_new_tokens=MAX_NEW_TOKENS)
            new_token_ids = token_ids[:, inputs["input_ids"].shape[1] :]
            texts += tokenizer.batch_decode(new_token_ids, skip_special_tokens=True)
        return texts

    return restyle


def load_restyler(name):
    """Return a function from captions and a STYLE argument to rewrites, and the model's styles."""
    pipeline = stylecap.load(name)

    def restyle(captions, style):
        if description := style.partition("=")[2]:
            return pipeline.restyle(captions, style_prompt=description)
        return pipeline.restyle(captions, style)

    return restyle, [style for style in pipeline.styles if style != FACTUAL]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("styles", nargs="*")
    parser.add_argument("--split", default="test")
    parser.add_argument("--captions", type=int, default=25)
    parser.add_argument("--first", type=int, help="Rewrite only this many of the captions.")
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--few-shot")
    options = parser.parse_intermixed_args()
    tune_process()
    examples = read_val2017(str(DATA / "coco"))[options.split]
    sources = {example.id: " ".join(example.references[0].split()) for example in examples}
    item_ids = sorted(sample_captions(sources, options.captions, random.Random(0)))[: options.first]
    captions = [sources[item_id] for item_id in item_ids]
    restyle, default_styles = load_restyler(options.model)
    if options.few_shot:
        restyle = load_few_shot_restyler(options.few_shot)

    print("| Style | Lines a second | Unchanged | stock_phrase | Peak GB |")
    with options.output.open("x", encoding="utf-8") as output:
        for style in options.styles or default_styles:
            start_time = time.perf_counter()
            texts = restyle(captions, style)
            rate = len(texts) / (time.perf_counter() - start_time)
            name = Path(style.partition("=")[0]).name
            for item_id, source, text in zip(item_ids, captions, texts, strict=True):
                row = {"id": item_id, "source": source, "style": name, "text": text}
                print(json.dumps(row), file=output, flush=True)
            unchanged_count = sum(map(str.__eq__, captions, texts, strict=True))
            stock_phrase = score_stock_phrase(texts, captions).value
            peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            print(
                f"| {name} | {rate:.3f} | {unchanged_count} | {stock_phrase:.0f} | {peak_gb:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
