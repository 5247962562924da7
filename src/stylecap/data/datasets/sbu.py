"""The SBU Captioned Photo Dataset (Ordonez et al. 2011), as torchvision downloads it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from stylecap.data.datasets.layout import (
    build_missing_data_error,
    find_first_existing,
    photo_splits,
)
from stylecap.data.datasets.parallel import read_aligned_lines
from stylecap.data.example import Example, Splits, split_by_id
from stylecap.data.formats.caption_files import read_captions
from stylecap.errors import StylecapError
from stylecap.path_types import PathString

_URLS_FILE, _CAPTIONS_FILE = (
    f"SBU_captioned_photo_dataset_{part}.txt" for part in ("urls", "captions")
)
_HASHED_TEST_SET = "sbu"


def read_sbu(root: PathString, test_sets: Mapping[str, PathString] | None = None) -> Splits:
    """Read SBU. Each image is next to the URL list, named by the last segment of its URL.

    Args:
        root: The directory with the URL list, or its parent.
        test_sets: Further test sets by name, such as SBU-1KA and SBU-1KB (Mathews §3.4.2.1). Each
            is a caption file of image names and labels. Its images leave the hashed splits.
    """
    urls_path = find_first_existing(Path(root), _URLS_FILE, f"*/{_URLS_FILE}")
    if not urls_path:
        download_url = "https://www.cs.rice.edu/~vo9/sbucaptions/"
        raise build_missing_data_error(
            "SBU",
            Path(root),
            download_url,
            f"dataset/ with {_URLS_FILE}, {_CAPTIONS_FILE} and images",
        )
    rows = read_aligned_lines([urls_path, urls_path.with_name(_CAPTIONS_FILE)], [], tokenised=False)
    captions = {url.rpartition("/")[2]: text for url, text in rows if url and text}
    splits = split_by_id(
        [Example(name, urls_path.with_name(name), None, (text,)) for name, text in captions.items()]
    )
    return _add_test_sets(splits, test_sets, urls_path.parent) if test_sets else splits


def _add_test_sets(splits: Splits, test_sets: Mapping[str, PathString], image_dir: Path) -> Splits:
    if _HASHED_TEST_SET in test_sets:
        raise StylecapError(
            f"data.test_sets.{_HASHED_TEST_SET} has the name of the hashed test split. Rename it."
        )
    labelled = []
    for name, location in test_sets.items():
        path = Path(location)
        examples = photo_splits(path, read_captions(path), image_dir, lambda _: "test").test
        labelled += [replace(example, test_set=name) for example in examples]
    labelled_ids = {example.id for example in labelled}
    splits = splits.map(
        lambda examples: [example for example in examples if example.id not in labelled_ids]
    )
    hashed = [replace(example, test_set=_HASHED_TEST_SET) for example in splits.test]
    return replace(splits, test=hashed + labelled)
