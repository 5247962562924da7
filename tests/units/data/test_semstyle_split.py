"""COCO with SemStyle's test images."""

import gzip
import json

import pytest

from stylecap.data.datasets import coco
from stylecap.errors import StylecapError


def format_name(subset, image_id):
    return f"COCO_{subset}_{image_id:012}.jpg"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "annotations").mkdir()
    for subset, image_ids in {"train2014": range(100, 104), "val2014": range(8)}.items():
        content = {
            "images": [
                {"id": index, "file_name": format_name(subset, index)} for index in image_ids
            ],
            "annotations": [{"image_id": index, "caption": "A dog."} for index in image_ids],
        }
        (tmp_path / f"annotations/captions_{subset}.json").write_text(json.dumps(content))
    return tmp_path


def test_listed_images_are_the_test_split_and_the_rest_is_merged_into_train(root, monkeypatch):
    monkeypatch.setattr(coco, "_SEMSTYLE_VAL_SIZE", 2)
    names = [format_name("val2014", image_id) for image_id in (1, 2, 5)]
    content = json.dumps([{"fname": name} for name in names])
    (root / "list.json.gz").write_bytes(gzip.compress(content.encode()))
    splits = coco.read_semstyle_split(root, root / "list.json")
    assert [example.id for example in splits.test] == names
    assert (len(splits.train), len(splits.val)) == (7, 2)
    assert len({example.id for example in splits.all()}) == 12


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "data=coco_karpathy"), ("[]", "no image"), (format_name("val2014", 9), "no captions")],
)
def test_invalid_image_list_is_an_error(content, message, root):
    if content:
        (root / "list.json").write_text(content)
    with pytest.raises(StylecapError, match=message):
        coco.read_semstyle_split(root, root / "list.json")
