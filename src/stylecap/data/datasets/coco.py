"""MSCOCO captions: the 2014 and 2017 releases, and Karpathy's split."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from stylecap.data.datasets.layout import (
    build_missing_data_error,
    find_first_existing,
    photo_splits,
)
from stylecap.data.example import Example, Splits, sample_by_id
from stylecap.data.formats.caption_files import read_captions
from stylecap.errors import StylecapError
from stylecap.files import read_text
from stylecap.path_types import PathString

_DOWNLOAD_URL = "https://cocodataset.org/#download"
_SEMSTYLE_URL = "https://github.com/almath123/semstyle_examples"
_SEMSTYLE_VAL_SIZE = 1000


def read_val2017(root: str, submission: str | None = None) -> Splits:
    """Read only the 5,000 val2017 images. IDs that end in 0 are test, and in 1 are val."""
    splits = _read_annotations(
        Path(root),
        "val2017",
        "coco",
        lambda image_id: {0: "test", 1: "val"}.get(image_id % 10, "train"),
    )
    note = "A split of COCO val2017 by id: not comparable with scores on Karpathy's split."
    return _apply_submission(replace(splits, note=note), Path(root), submission)


def read_release(root: str, year: int, submission: str | None = None) -> Splits:
    """Read the official release of `year`.

    COCO's test captions are not public, so even validation IDs are test and odd ones are val.
    """
    train = _read_annotations(Path(root), f"train{year}", f"coco{year}", lambda _: "train")
    held_out = _read_annotations(
        Path(root), f"val{year}", f"coco{year}", lambda image_id: "val" if image_id % 2 else "test"
    )
    note = f"Tested on the even ids of COCO val{year}."
    splits = replace(held_out, train=train.train, note=note)
    return _apply_submission(splits, Path(root), submission)


def read_karpathy(root: str, submission: str | None = None) -> Splits:
    """Read Karpathy's split from `dataset_coco.json`, with `restval` in the train split."""
    root_dir = Path(root)
    path = find_first_existing(root_dir, "dataset_coco.json", "*/dataset_coco.json")
    if not path:
        source = f"{_DOWNLOAD_URL} and https://cs.stanford.edu/people/karpathy/deepimagesent/"
        layout = "dataset_coco.json, train2014/ and val2014/"
        raise build_missing_data_error(
            "Karpathy's split of COCO", root_dir, source, layout, "coco_karpathy"
        )
    splits = photo_splits(path, read_captions(path), _find_image_root(root_dir))
    return _apply_submission(splits, root_dir, submission)


def read_semstyle_split(root: str, test_images: PathString) -> Splits:
    """Read COCO 2014 with the test images of SemStyle (Mathews §6.4.1).

    The other val2014 images join the train split, except for at most 1,000 that are validation
    data. The thesis names no validation split.

    Args:
        root: The COCO directory.
        test_images: A text or JSON file, optionally gzipped, that contains each test image's file
            name, such as COCO_val2014_000000000074.jpg.
    """
    release = read_release(root, 2014)
    path = Path(test_images)
    list_path = next(filter(Path.is_file, (path, Path(f"{path}.gz"))), None)
    if not list_path:
        raise StylecapError(
            f"data.test_images={path} does not exist. Get semstyle_results_and_baselines.json from "
            f"{_SEMSTYLE_URL}, or set data=coco_karpathy to use Karpathy's split."
        )
    test_ids = set(re.findall(r"COCO_val2014_\d{12}\.jpg", read_text(list_path)))
    val2014 = release.val + release.test
    unknown_ids = test_ids - {example.id for example in val2014}
    if unknown_ids or not test_ids:
        problem = f"{min(unknown_ids)}, which has no captions" if unknown_ids else "no image"
        raise StylecapError(
            f"{list_path} lists {problem}. data.test_images must contain file names from "
            "captions_val2014.json."
        )
    remaining = [example for example in val2014 if example.id not in test_ids]
    val_ids = {example.id for example in sample_by_id(remaining, _SEMSTYLE_VAL_SIZE)}
    split_by_image = dict.fromkeys(test_ids, "test") | dict.fromkeys(val_ids, "val")
    return Splits.from_assignments(
        ((example, split_by_image.get(example.id, "train")) for example in release.all()),
        f"Tested on the {len(test_ids)} images of {list_path.name}.",
    )


def _apply_submission(splits: Splits, root_dir: Path, subset: str | None) -> Splits:
    """Replace the test split by every image of `subset`, such as `test2014`, without references."""
    if subset is None:
        return splits
    if not (match := re.fullmatch(r"(test|val)(?:-dev)?(201[457])", subset)):
        raise StylecapError(
            f"data.submission is {subset!r}. Name a COCO subset, such as test2014 or val2014."
        )
    kind, year = match.groups()
    prefix = "image_info" if kind == "test" else "captions"
    path = root_dir / "annotations" / f"{prefix}_{subset}.json"
    if not path.is_file():
        download_name = f"coco_test{year}" if kind == "test" else f"coco{year}"
        raise build_missing_data_error(
            f"COCO {subset}",
            root_dir,
            _DOWNLOAD_URL,
            f"annotations/{path.name} and {kind}{year}/",
            None if year == "2015" else download_name,
        )
    image_dir = _find_image_root(root_dir) / f"{kind}{year}"
    try:
        names = sorted(image["file_name"] for image in json.loads(read_text(path))["images"])
        examples = [Example(name, image_dir / name) for name in names]
    except (ValueError, LookupError, TypeError) as error:
        raise StylecapError(
            f"{path} is not COCO JSON with a file_name for each of its images ({error!r}). "
            "Fetch it again."
        ) from error
    note = f"COCO {subset} is not scored here: submit coco_results.json to the test server."
    return replace(splits, test=examples, note=note, is_submission=True)


def _read_annotations(
    root_dir: Path, subset: str, download_name: str, get_split: Callable[[int], str]
) -> Splits:
    path = root_dir / "annotations" / f"captions_{subset}.json"
    if not path.is_file():
        raise build_missing_data_error(
            f"COCO {subset}",
            root_dir,
            _DOWNLOAD_URL,
            f"annotations/{path.name} and {subset}/",
            download_name,
        )
    return photo_splits(
        path,
        read_captions(path),
        _find_image_root(root_dir) / subset,
        lambda caption: get_split(int(caption.id)),
    )


def _find_image_root(root_dir: Path) -> Path:
    return root_dir / "images" if (root_dir / "images").is_dir() else root_dir
