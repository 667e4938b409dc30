"""Which folders are classes and which are splits, and labels that come in a table."""

import shutil

import numpy as np
import pytest
from PIL import Image

from vislib import VislibError, load_folder
from vislib.folders.layout import find_layout
from vislib.practice import draw_sky


def touch(root, folders):
    """A layout is found without opening the photos, so empty files will do."""
    for folder in folders:
        (root / folder).mkdir(parents=True)
        for number in range(6):
            (root / folder / f"{number}.jpg").touch()
    return root


def places(layout):
    return {layout.relative(one.path.parent): (one.label, one.split) for one in layout.photos}


@pytest.mark.parametrize(
    "splits",
    [
        {"trainset": "train", "testset": "test"},
        {"TrainData": "train", "TestData": "test"},
        {"seg_train": "train", "seg_test": "test"},
        {"train": "train", "val": "validation", "holdout": "test"},
        {"train": "train", "dev": "validation", "test": "test"},
    ],
)
@pytest.mark.parametrize("pattern", ["{split}/{label}", "{label}/{split}", "zip/{split}/{label}"])
def test_splits_are_used_under_many_names_and_inside_classes(tmp_path, splits, pattern):
    expected = {
        pattern.format(split=name, label=label): (label, split)
        for name, split in splits.items()
        for label in ("rain", "sun")
    }
    assert places(find_layout(touch(tmp_path, expected))) == expected


@pytest.mark.parametrize(
    ("folders", "cause"),
    [
        ("学習/a 学習/b 評価/a 評価/b", "may be splits or classes"),
        ("a/lernen a/prüfen b/lernen b/prüfen", "may be splits or classes"),
        ("data/a data/b new", "data holds folders"),
        ("train/a train/b val/a val/b do_not_train/a", "'do_not_train' holds classes"),
        ("train/a train/b val/a val/b test/a test/b extra/a extra/b", "'extra' holds classes"),
        ("train/a train/b test/a test/b holdout/a holdout/b", "could each be the test"),
        ("a b unlabelled", "photos with no label"),
        ("a/train a/test b/train b/test b/more", "is in none"),
    ],
)
def test_a_doubtful_layout_is_refused_with_its_cause(tmp_path, folders, cause):
    with pytest.raises(VislibError, match=cause):
        find_layout(touch(tmp_path, folders.split()))


def test_photos_beside_the_splits_are_left_out_and_named(tmp_path):
    layout = find_layout(touch(tmp_path, ["train/a", "train/b", "val/a", "val/b", "do_not_train"]))
    assert len(layout.photos) == 24 and "6, such as do_not_train/0.jpg" in layout.notes[0]


def test_classes_that_sound_like_splits_or_differ_in_spelling(tmp_path):
    names = ["test track", "train station"]
    assert find_layout(touch(tmp_path / "one", names)).classes == names
    folders = ["train/rain", "val/Rain", "test/ rain", "train/A", "train/b"]
    assert len(find_layout(touch(tmp_path / "two", folders)).classes) == 3


@pytest.fixture
def flat(tmp_path):
    """Twelve photos in one folder, and the same ones in class folders."""
    random, rows = np.random.default_rng(0), []
    for number in range(12):
        label, name = ["rain, heavy", "été"][number // 6], f"{number:03}.jpg"
        for folder in (tmp_path / "flat", tmp_path / "sorted" / label):
            folder.mkdir(parents=True, exist_ok=True)
        draw_sky("rain", random).save(tmp_path / "flat" / name)
        shutil.copy(tmp_path / "flat" / name, tmp_path / "sorted" / label)
        rows.append((name, label))
    return rows


@pytest.mark.parametrize(
    ("head", "row", "encoding"),
    [
        ("file,label\n", '{name},"{label}"\n', "utf-8"),
        ("", '{name},"{label}"\n', "utf-8"),
        ("file,label\r\n", '{name},"{label}"\r\n', "utf-8-sig"),
        ("Datei;Klasse\r\n", "{name};{label}\r\n", "cp1252"),
        ("label\tfile\r\n", "{label}\t{name}\r\n", "utf-16"),
        ("sep=;\nMy photos\n\nfile;label;;\n", " {name} ; {label} ;;\n;;;\n", "utf-8"),
        (",path,class\n", '{number},C:\\Users\\me\\flat\\{name},"{label}"\n', "utf-8"),
        ("id,label\r", '{number},"{label}"\r', "utf-8"),
    ],
)
def test_a_table_however_saved_gives_what_class_folders_give(tmp_path, flat, head, row, encoding):
    lines = [row.format(name=name, label=label, number=int(name[:3])) for name, label in flat]
    (tmp_path / "labels.csv").write_bytes((head + "".join(lines)).encode(encoding))
    from_table = load_folder(tmp_path / "flat", 16, labels=tmp_path / "labels.csv")
    for ours, theirs in zip(from_table, load_folder(tmp_path / "sorted", 16), strict=True):
        assert ours.classes == theirs.classes
        assert ours.images.equal(theirs.images) and ours.labels.equal(theirs.labels)


def test_a_table_among_the_photos_is_found_and_its_gaps_are_named(tmp_path, flat):
    lines = [f"{name}\t{label}" for name, label in [*flat[1:], ("gone.jpg", "été")]]
    (tmp_path / "flat/labels.tsv").write_text("\n".join(lines), encoding="utf-8")
    layout = find_layout(tmp_path / "flat")
    assert len(layout.photos) == 11
    assert "such as 000.jpg" in layout.notes[0] and "such as gone.jpg" in layout.notes[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,label\n000.jpg,a\n000.jpg,b\n", "line 3: '000.jpg' already has another label"),
        ("file,sky,town\n000.jpg,a,x\n001.jpg,a,x\n002.jpg,b,y\n", "'sky', 'town'"),
        ("file,label\nother.jpg,a\n", "needs a column of these photos' names"),
        ("", "needs a column of these photos' names"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, flat, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(VislibError, match=cause):
        find_layout(tmp_path / "flat", tmp_path / "labels.csv")


@pytest.mark.parametrize("suffix", ["tga", "pcx"])
def test_rarer_formats_are_photos_too(tmp_path, suffix):
    touch(tmp_path, "ab")
    Image.new("RGB", (9, 9), "red").save(tmp_path / f"a/old.{suffix}")
    assert len(find_layout(tmp_path).photos) == 13
