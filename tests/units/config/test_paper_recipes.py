"""Each `scale=paper` recipe against the values of its paper, by section."""

import hydra
import pytest

from stylecap.config.instantiation import resolve_config
from stylecap.config.overrides import compose_checked, parse_override
from stylecap.locations import CONFIG_DIR
from stylecap.reports.record import flatten_config

# Where a paper names no weight decay, schedule or clipping, its recipe has none.
CONSTANT_LR = {"optimizer.weight_decay": 0, "optimizer.warmup": 0, "optimizer.decay": 0}
# Mathews §5.3.1 states these betas. The other papers cite Kingma and Ba, whose defaults they are.
ADAM = CONSTANT_LR | {"optimizer.name": "adamw", "optimizer.betas": [0.9, 0.999]}
CLIPPED = {"optimizer.clip": 5, "optimizer.clip_by": "value"}
NO_BLOCKING = {"decode.no_repeat_ngram": 0}


def add_prefix(prefix, **settings):
    return {f"{prefix}.{name}": value for name, value in settings.items()}


CHAPTER_6 = {
    "Mathews §6.4": ADAM
    | CLIPPED
    | NO_BLOCKING
    | {"optimizer.lr": 0.001, "decode.beam_size": 1}
    # 22 tokens, of which the start token takes no decoding step.
    | {"decode.max_length": 21},
    "Mathews §6.4.1": {"data.name": "coco_semstyle"}
    | {"styles.romance": "/data/bookcorpus/books_txt_full/Romance"}
    | add_prefix("book_filter", keywords=300, limit=578_717),
}
INCEPTION = {"backbone.name": "inception_v3.tv_in1k", "backbone.finetune": False}


def describe_term_generator(stage):
    """The thesis has dropout on the image embedding, and gives no rate."""
    return (
        INCEPTION
        | add_prefix(f"stages.{stage}", batch_size=128, max_words=10_000, min_count=1)
        | add_prefix(f"stages.{stage}.model", cell="gru", embedding=512, hidden=512)
        | {f"stages.{stage}.model.photo_dropout": 0.5}
    )


def describe_cuni_network(stage, length_penalty=1.5):
    return (
        ADAM
        | NO_BLOCKING
        | add_prefix("optimizer", lr=0.0001, clip=0)
        | add_prefix("backbone", name="vgg16.tv_in1k", grid=14, before_pooling=True)
        | add_prefix("decode", beam_size=10, penalty_form="wu", length_penalty=length_penalty)
        | add_prefix(f"stages.{stage}", max_words=30_000, min_count=1, monitor="bleu")
        | add_prefix(f"stages.{stage}.model", embedding=300, hidden=500)
        | add_prefix(f"stages.{stage}.model", dropout=0, photo_dropout=0, label_smoothing=0)
    )


CUNI = {"Helcl §4": describe_cuni_network("cuni") | {"stages.cuni.model.encoder": 500}}
CHAPTER_4 = {
    "Mathews §4.3.2": {"stages.factual.model.photo_dropout": 0.5},
    "Mathews §4.5.1": add_prefix("stages.factual", **CONSTANT_LR, **CLIPPED)
    | add_prefix("stages.styled", **CONSTANT_LR, **CLIPPED)
    | NO_BLOCKING
    | add_prefix("optimizer", _target_="torch.optim.SGD", lr=0.001, momentum=0.99)
    | add_prefix("decode", beam_size=5, penalty_form="average", length_penalty=1)
    | add_prefix("stages.factual", batch_size=128, monitor="loss")
    | add_prefix("stages.factual.model", cell="lstm", embedding=512, hidden=512)
    | {"stages.styled.batch_size": 128, "backbone.name": "vgg16.tv_in1k"},
}
PAPER_SETTINGS = {
    "naming": {
        "Mathews §3.4.1.2": {"stages.classifiers.task.levels": 5},
        "Mathews §3.4.2.1": {"data.name": "sbu", "metrics.imagenet_nouns": True}
        | {"stages.classifiers.task.imagenet_nouns": True},
        "Mathews §3.4.2.2": add_prefix("stages.classifiers.task", threshold=0.95, min_photos=100),
        "Mathews §3.4.2.3": {"stages.classifiers.model.balance_nouns": True},
    },
    "senticap": CHAPTER_4,
    "anp_insertion": CHAPTER_4,
    "s4": {
        "Mathews §5.3.1": ADAM
        | NO_BLOCKING
        | add_prefix("optimizer", lr=0.001, clip=0)
        | add_prefix("model", hidden=512, layers=2, embedding=300, dropout=0.7, guided=0)
        | add_prefix("stages.s4", batch_size=256, val_items=1024)
        # 50 words and the end token.
        | {"stages.s4.task.longest": 50, "decode.max_length": 51, "model.coverage": 0},
        "Mathews §5.3.2": {"stages.s4.task.learned": 5000},
        "Mathews §5.4.1": add_prefix("stages.s4", max_words=10_000, min_count=7),
    },
    "semstyle": CHAPTER_6
    | {
        "Mathews §6.2.1": add_prefix("terms", form="frames", pronouns=False, details=[]),
        "Mathews §6.4, term generator": describe_term_generator("terms")
        | add_prefix("stages.terms.decode", beam_size=1, no_repeat_ngram=0, max_length=21),
        "Mathews §6.4, language generator": {"stages.language.model.hidden": 512}
        | add_prefix("stages.language", batch_size=128, max_words=20_000),
    },
    "cnn_rnn": CHAPTER_6 | {"Mathews §6.4.2": describe_term_generator("show_tell")},
    "term_retrieval": CHAPTER_6
    | {
        "Mathews §6.4.2": describe_term_generator("terms")
        | add_prefix("stages.retrieval.model", k1=1.2, b=0.75)
        | {"terms.form": "words"}
    },
    # 128 captions and 128 sentences of books.
    "stylenet": CHAPTER_6
    | {"Mathews §6.4.2": INCEPTION | {"stages.stylenet.batch_size": 256, "model.noise": 0.01}},
    "joint_embedding": CHAPTER_6
    | {"Mathews §6.4.2": INCEPTION | {"stages.decoder.model.noise": 0}},
    "storyteller_minilm": CHAPTER_6,
    "pcr": {
        "Kang §3.1": {"backbone.name": "resnet152.a1_in1k", "backbone.finetune": True},
        "Kang §4.3": ADAM
        | NO_BLOCKING
        | add_prefix("optimizer", lr=0.001, backbone_lr_scale=1, clip=0)
        | add_prefix("model", layers=3, hidden=512)
        | add_prefix("stages.pcr", batch_size=128, min_count=6)
        | {"stages.detectors.model.width": 1024, "decode.beam_size": 1},
        "Kang, Appendix B": {"model.dropout": 0, "stages.detectors.batch_size": 128},
    },
    "cuni": CUNI,
    "cuni_multimodal": CUNI,
    "cuni_self_critical": CUNI,
    "cuni_more_data": CUNI
    | {
        "Helcl §4.3": add_prefix("stages.characters.model", embedding=128, hidden=512)
        | add_prefix("stages.reverse.model", embedding=300, encoder=500, hidden=500, dropout=0)
        | {"stages.cuni.more_data.monolingual.keep": 30_000}
    },
    "cuni_rescoring": {
        "Helcl §4 and §5.1": CUNI["Helcl §4"]
        | add_prefix("stages.rescorer.model", embedding=300, encoder=500, hidden=300, dropout=0)
        | {"decode.beam_size": 100}
    },
    "crosslingual": {"Helcl §4 and §4.2": describe_cuni_network("captioner")},
    "caption_translation": CUNI,
}


def compose_config(*overrides):
    arguments = map(parse_override, ("scale=paper", "data_dir=/data", *overrides))
    with hydra.initialize_config_dir(str(CONFIG_DIR), version_base="1.3"):
        return resolve_config(compose_checked("train", list(arguments)))


@pytest.mark.parametrize("experiment", PAPER_SETTINGS)
def test_recipe_matches_the_paper(experiment):
    config = flatten_config(compose_config(f"experiment={experiment}"))
    for section, expected in PAPER_SETTINGS[experiment].items():
        assert {key: config[key] for key in expected} == expected, section


@pytest.mark.parametrize(
    ("overrides", "expected"), [([], "coco2017"), (["data=flickr30k"], "flickr30k")]
)
def test_pcr_baselines_share_one_dataset(overrides, expected):
    arguments = ["ablation=pcr_baselines", *overrides]
    rows = compose_config(*arguments)["ablation"]["rows"].values()
    names = {compose_config(*arguments, *row["overrides"])["data"]["name"] for row in rows}
    assert names == {expected}


def test_cuni_data_rows_are_limited_by_epochs_and_not_by_steps():
    stage = compose_config("ablation=cuni_data")["stages"]["cuni"]
    # Multi30k's 29,000 pairs, five German captions for each, and the 33,300 selected sentences.
    pair_count = 6 * 29_000 + 33_300
    assert 0 < stage["max_epochs"] * pair_count / stage["batch_size"] < stage["steps"]
