"""The nouns of ImageNet, from the class lists that timm packages."""

from functools import cache


@cache
def load_imagenet_nouns() -> frozenset[str]:
    """Return the lemmas of all 21,841 synsets, in lowercase and with "_" for a space."""
    from timm.data import ImageNetInfo

    return frozenset(
        lemma.strip().lower().replace(" ", "_")
        for description in ImageNetInfo("imagenet-22k").label_descriptions()
        for lemma in description.split(",")
    )
