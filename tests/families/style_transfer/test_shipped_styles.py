"""A smoke test of the shipped adapter on its real language model."""

import re

import stylecap as library

CAPTION = "Two men are standing on a red boat."


def test_the_default_model_rewrites_a_caption_by_name_and_by_prompt():
    pipeline = library.load()
    assert len(pipeline.styles) == 13
    [pirate] = pipeline.restyle([CAPTION], "pirate")
    [prompted] = pipeline.restyle([CAPTION], style_prompt="a gloomy philosopher")
    assert len({CAPTION, pirate, prompted}) == 3
    for text in (pirate, prompted):
        assert {"two", "red"} <= set(re.findall(r"\w+", text.lower()))
