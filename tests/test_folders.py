"""Folders as people bring them: which photos are found, grouped and split, and what is refused."""

import io
import shutil
import unicodedata

import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from vislib import VislibError
from vislib.cli import main
from vislib.folders import layout as layout_module
from vislib.folders.division import SPLITS, divide
from vislib.folders.duplicates import find_duplicates, thumbnail
from vislib.folders.head import class_weights, weighted_loss
from vislib.folders.layout import find_layout
from vislib.folders.photos import read_photos
from vislib.practice import draw_sky
from vislib.preprocessing import Preprocessing
from vislib.splitting import accuracy_interval, deal


def fill(root, counts):
    """Write different photos into each folder named in `counts`."""
    random = np.random.default_rng(0)
    for name, count in counts.items():
        (root / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            draw_sky("shine", random).save(root / name / f"{number}.jpg")
    return root


def splits_of(root, seed=0):
    photos = read_photos(find_layout(root), Preprocessing.unscaled(16))
    division = divide(photos, seed)
    names = [photos.layout.relative(photo.path) for photo in photos.files]
    return (
        dict(zip(names, (SPLITS[part] for part in division.parts), strict=True)),
        photos,
        division,
    )


def saved_again(picture, scale, quality):
    buffer = io.BytesIO()
    picture.resize([round(side * scale) for side in picture.size]).save(
        buffer, "JPEG", quality=quality
    )
    return Image.open(buffer)


def test_clutter_is_neither_class_nor_photo(tmp_path):
    fill(
        tmp_path,
        {"b": 5, "a": 5, ".ipynb_checkpoints": 1, "__MACOSX/a": 1, "a/.ipynb_checkpoints": 1},
    )
    for name in ["a/._0.jpg", ".DS_Store", "a/Thumbs.db", "README.md", "b/README"]:
        (tmp_path / name).write_text("clutter")
    shutil.copy(tmp_path / "a/0.jpg", tmp_path / "cover.jpg")
    layout = find_layout(tmp_path)
    assert (layout.classes, len(layout.photos)) == (["a", "b"], 10)
    assert {layout.relative(path): why for path, why in layout.skipped.items()} == {
        "README.md": "not a picture",
        "b/README": "not a picture",
        "cover.jpg": "not in a class folder",
    }


def test_photos_are_found_at_any_depth_and_under_any_name(tmp_path):
    fill(tmp_path, {"a": 3, "a/holiday/day 1": 2, "b": 5})
    for old, new in [("0.jpg", "0.JPG"), ("1.jpg", "1.jfif"), ("2.jpg", "download")]:
        (tmp_path / "a" / old).rename(tmp_path / "a" / new)
    (tmp_path / "a/loop").symlink_to(tmp_path / "a")
    assert [photo.label for photo in find_layout(tmp_path).photos] == ["a"] * 5 + ["b"] * 5


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ({"a": 5, "b": 5, "c": 0}, "'c' has 0"),
        ({"a": 5}, "only one class, 'a'"),
        ({".": 5}, "no class folders"),
        ({"a": 5, "b": 2, "c": 4}, "'b' has 2, 'c' has 4"),
        ({"train": 5, "test": 5}, "no class folders"),
        ({"train_images": 5, "test_images": 5}, "no class folders"),
        ({"a": 5, "b": 5, "test": 5}, "a class or a split"),
        ({"a": 5, "b": 5, "test/a": 2}, "a class or a split"),
        ({"train/a": 5, "train/b": 5, "extra": 5}, "a class or a split"),
        ({"train/a": 5, "train/b": 5, "val/c": 2}, "no folder among the training photos"),
    ],
)
def test_an_unusable_folder_is_named_with_the_layout_expected(tmp_path, capsys, counts, cause):
    with pytest.raises(VislibError) as raised:
        splits_of(folder := fill(tmp_path / "mine", counts))
    assert all(part in str(raised.value) for part in (str(folder), cause, "photos/cats/a.jpg"))
    assert main(["train", str(folder), "--scratch", "--out", str(tmp_path / "run")]) == 1
    assert capsys.readouterr().err == f"vislib: {raised.value}\n"
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("limit", "named"), [("MAX_FILES", "files"), ("MAX_CLASSES", "classes")])
def test_a_folder_past_a_limit_is_refused(tmp_path, monkeypatch, limit, named):
    monkeypatch.setattr(layout_module, limit, 2)
    with pytest.raises(VislibError, match=f"over 2 {named}"):
        find_layout(fill(tmp_path, {"a": 1, "b": 1, "c": 1}))


@pytest.mark.parametrize(
    ("folders", "classes"),
    [
        (["bus", "train"], ["bus", "train"]),
        (["invalid", "valid"], ["invalid", "valid"]),
        (["beaker", "test tube", "toy train"], ["beaker", "test tube", "toy train"]),
        (["train/bus", "train/train", "val/bus", "val/train"], ["bus", "train"]),
    ],
)
def test_a_class_may_be_named_like_a_split(tmp_path, folders, classes):
    assert find_layout(fill(tmp_path, dict.fromkeys(folders, 5))).classes == classes


@pytest.mark.parametrize("wrapper", [".", "archive", "archive/archive"])
@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["train", "val", "test"], [{"train"}, {"validation"}, {"test"}]),
        (["Training", "valid"], [{"train", "validation"}, {"test"}]),
        (["training_set", "test_set"], [{"train", "validation"}, {"test"}]),
        (["train/train", "test/test"], [{"train", "validation"}, {"test"}]),
    ],
)
def test_a_split_that_is_already_there_is_kept(tmp_path, wrapper, given, expected):
    counts = {f"{split}/{name}": 5 for split in given for name in "abc"}
    del counts[f"{given[-1]}/a"]  # ImageFolder would now number b as 0
    fill(tmp_path / wrapper, counts)
    splits, photos, division = splits_of(tmp_path)
    for folder, wanted in zip(given, expected, strict=True):
        assert {split for name, split in splits.items() if f"{folder}/" in name} == wanted
    assert ["abc"[label] for label in photos.labels] == [f.path.parent.name for f in photos.files]
    assert division.own_validation == (len(given) == 2)


@pytest.mark.parametrize("name", ["test", "test/unknown"])
def test_an_unlabelled_test_folder_is_skipped(tmp_path, name):
    splits, photos, _ = splits_of(fill(tmp_path, {"train/a": 6, "train/b": 6, name: 3}))
    assert set(splits.values()) == set(SPLITS[:3]) and len(photos.skipped()) == 3


def test_an_accent_is_one_class_however_it_is_spelled(tmp_path):
    fill(tmp_path, {"train/été": 5, "train/b": 5, unicodedata.normalize("NFD", "val/été"): 2})
    assert find_layout(tmp_path).classes == ["b", "été"]


def test_unreadable_photos_are_listed_and_the_rest_keep_their_labels(tmp_path):
    fill(tmp_path, {"a": 20, "b": 20})
    (tmp_path / "a/1.jpg").write_bytes(b"")
    (tmp_path / "a/2.jpg").write_text("<html>")
    (tmp_path / "b/3.jpg").write_bytes((tmp_path / "b/3.jpg").read_bytes()[:900])
    (tmp_path / "b/link.jpg").symlink_to(tmp_path / "gone.jpg")
    _, photos, _ = splits_of(tmp_path)
    assert [photo.path.name for photo in photos.unreadable] == [
        "1.jpg",
        "2.jpg",
        "3.jpg",
        "link.jpg",
    ]
    assert photos.labels.tolist() == [0] * 18 + [1] * 19
    for photo, pixels in zip(photos.files, photos.values, strict=True):
        assert torch.equal(pixels, Preprocessing.unscaled(16).pixels(Image.open(photo.path)))


@pytest.mark.parametrize("seed", range(4))
def test_copies_are_never_on_both_sides(tmp_path, seed):
    fill(tmp_path, {"a": 12, "b": 12})
    for number in range(12):
        shutil.copy(tmp_path / f"a/{number}.jpg", tmp_path / f"a/{number} copy.jpg")
        saved_again(Image.open(tmp_path / f"b/{number}.jpg"), 0.5, 60).save(
            tmp_path / f"b/{number} copy.jpg"
        )
    shutil.copy(tmp_path / "a/3.jpg", tmp_path / "b/misfiled.jpg")
    splits, photos, _ = splits_of(tmp_path, seed)
    assert all(split == splits[name.replace(" copy", "")] for name, split in splits.items())
    assert splits["b/misfiled.jpg"] == splits["a/3.jpg"]
    assert [[path.stem for path in group] for group in photos.conflicts()] == [
        ["3 copy", "3", "misfiled"]
    ]


def test_a_class_of_one_photo_repeated_is_refused(tmp_path):
    fill(tmp_path, {"a": 6, "b": 1})
    for number in range(1, 9):
        shutil.copy(tmp_path / "b/0.jpg", tmp_path / f"b/{number}.jpg")
    with pytest.raises(
        VislibError, match=r"too few different photos to train on \(1\); 8 are copies"
    ):
        splits_of(tmp_path)


@pytest.mark.parametrize("radius", [3, 35])
def test_photos_from_a_fixed_camera_can_still_be_split(tmp_path, radius):
    scene = Image.fromarray(skimage.data.coffee())
    for row, name in enumerate(["red", "blue"]):
        (tmp_path / name).mkdir()
        for number in range(12):
            frame = scene.copy()
            ImageDraw.Draw(frame).circle((40 + 45 * number, 100 + 200 * row), radius, name)
            frame.save(tmp_path / name / f"{number}.jpg")
            frame.save(tmp_path / name / f"{number} copy.jpg")
    splits, photos, division = splits_of(tmp_path)
    assert all(photos.labels[mask].unique().tolist() == [0, 1] for mask in division.masks())
    assert all(split == splits[name.replace(" copy", "")] for name, split in splits.items())
    assert not photos.conflicts()


@pytest.mark.parametrize("seed", range(10))
def test_bursts_do_not_swamp_the_test_and_leave_no_part_empty(seed):
    def sizes(*bursts):
        groups = torch.arange(len(bursts)).repeat_interleave(torch.tensor(bursts))
        return deal(torch.zeros_like(groups), groups, [0.7, 0.15, 0.15], seed).bincount().tolist()

    assert sizes(40, 25, *[1] * 35) == [70, 15, 15]
    assert sizes(1, 1, 1, 1, 1) == [3, 1, 1]
    assert sizes(30, 30, 30) == [30, 30, 30]


def test_a_rare_class_keeps_its_weight_across_small_batches():
    labels = torch.tensor([0] * 99 + [1])
    logits, weights = torch.tensor([[0.0, -3.0]]).repeat(100, 1), class_weights(labels, 2)
    losses = [weighted_loss(logits[:10], batch, weights) for batch in labels.split(10)]
    assert sum(losses) / 10 == pytest.approx(-logits[0].log_softmax(dim=0).mean())


def test_edits_of_a_photo_are_grouped_and_other_photos_are_not():
    names = ["chelsea", "coffee", "rocket", "astronaut", "camera", "coins"]
    pictures = []
    for name in names:
        photo = Image.fromarray(getattr(skimage.data, name)()).convert("RGB")
        trimmed = photo.crop((photo.width // 20, 0, photo.width, photo.height * 19 // 20))
        brighter = ImageEnhance.Brightness(photo).enhance(1.25)
        pictures += [photo, saved_again(photo, 0.3, 50), ImageOps.mirror(photo), trimmed, brighter]
    found = find_duplicates(np.stack([thumbnail(picture) for picture in pictures]))
    assert found.near_copies.tolist() == [index // 5 * 5 for index in range(30)]
    assert found.copies[1::5].tolist() == list(range(0, 30, 5))


def test_copies_are_found_across_blocks_and_behind_many_other_copies():
    random = np.random.default_rng(0)
    skies = [draw_sky("cloudy", random) for _ in range(300)]
    pictures = [*skies, *[skies[7]] * 9, ImageOps.mirror(skies[7])]
    groups = find_duplicates(np.stack([thumbnail(picture) for picture in pictures])).near_copies
    assert groups.tolist() == [*range(300), *[7] * 10]


@pytest.mark.parametrize("seed", range(20))
def test_dealing_keeps_groups_whole_and_gives_each_part_its_share_of_each_class(seed):
    torch.manual_seed(seed)
    group_labels = torch.cat([torch.zeros(20), torch.ones(600), torch.full([5], 2)]).long()
    groups = torch.arange(625).repeat_interleave(torch.randint(1, 4, [625]))
    groups = groups[torch.randperm(len(groups))]
    labels, shares = group_labels[groups], torch.tensor([0.7, 0.15, 0.15])
    parts = deal(labels, groups, shares.tolist(), seed)
    assert len((groups * 3 + parts).unique()) == 625
    for label in range(3):
        counts = parts[labels == label].bincount(minlength=3)
        assert counts.min() > 0 and (counts - shares * counts.sum()).abs().max() <= 5
    assert not torch.equal(parts, deal(labels, groups, shares.tolist(), seed + 1))


def test_intervals_and_weights_match_sums_by_hand():
    assert accuracy_interval(0.81, 100) == pytest.approx((0.7222, 0.8749), abs=1e-4)
    assert accuracy_interval(1.0, 20) == pytest.approx((20 / (20 + 1.96**2), 1), abs=1e-4)
    assert class_weights(torch.tensor([0, 0, 0, 1]), 2).tolist() == pytest.approx([2 / 3, 2])
