"""The SBU reader."""

import pytest

from stylecap.data.datasets.sbu import read_sbu


@pytest.fixture(autouse=True)
def write_sbu(tmp_path):
    (tmp_path / "dataset").mkdir()
    for part, line in {
        "urls": "http://example.invalid/1/{}_ab.jpg",
        "captions": "Photo {}",
    }.items():
        path = tmp_path / f"dataset/SBU_captioned_photo_dataset_{part}.txt"
        path.write_text("".join(line.format(index) + "\n" for index in range(9)))


def test_sbu_image_names_come_from_urls(tmp_path):
    examples = {(example.image, example.references) for example in read_sbu(tmp_path).all()}
    assert examples == {
        (tmp_path / f"dataset/{index}_ab.jpg", (f"Photo {index}",)) for index in range(9)
    }


def test_labelled_test_set_leaves_the_hashed_splits(tmp_path):
    name = read_sbu(tmp_path).train[0].id
    (tmp_path / "labels.csv").write_text(f'image,caption\n{name},"dog, tree"\n')
    splits = read_sbu(tmp_path, {"sbu_1ka": tmp_path / "labels.csv"})
    [example] = [example for example in splits.all() if example.id == name]
    assert (example.image, example.references) == (tmp_path / "dataset" / name, ("dog, tree",))
    assert [example.test_set for example in splits.test] == ["sbu", "sbu", "sbu_1ka"]
