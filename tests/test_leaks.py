"""The headline score must be one that new photos would give."""

import shutil

import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from vislib.cli import main
from vislib.errors import VislibError
from vislib.folders.division import LEFT_OUT, divide
from vislib.folders.duplicates import find_duplicates
from vislib.folders.layout import find_layout
from vislib.folders.photos import read_photos
from vislib.folders.scores import score_answers
from vislib.folders.scoring import score_folder
from vislib.folders.thumbnails import Thumbnails, views_of
from vislib.folders.training import train_folder
from vislib.folders.trials import cross_validate, plan_trials
from vislib.preprocessing import Preprocessing
from vislib.splitting import accuracy_interval

pytestmark = pytest.mark.usefixtures("random_backbones")
TINY = "test_vit"
EDITS = {
    "quarter turn": lambda photo: photo.rotate(90, expand=True),
    "turned": lambda photo: photo.rotate(25, Image.Resampling.BILINEAR),
    "turned uncut": lambda photo: photo.rotate(40, Image.Resampling.BILINEAR, expand=True),
    "turned on white, squashed": lambda photo: photo.rotate(
        -33, Image.Resampling.BILINEAR, expand=True, fillcolor="white"
    ).resize(photo.size),
    "framed": lambda photo: ImageOps.expand(photo, 60, "white"),
    "a corner": lambda photo: photo.crop((60, 0, 240, 135)),
    "flipped": ImageOps.flip,
    "darkened": lambda photo: ImageEnhance.Brightness(photo).enhance(0.4),
    "grey": ImageOps.grayscale,
    "zoomed": lambda photo: ImageOps.crop(photo, 18),
    "next shot": lambda photo: photo.crop((7, 4, 237, 176)),
}


def scene(seed):
    """Shapes of random colours, so that no two scenes have anything in common."""
    random, photo = np.random.default_rng(seed), Image.new("RGB", (240, 180), "grey")
    for _ in range(120):
        corners = random.uniform(0, (240, 180)) + random.normal(0, 18, (3, 2))
        ImageDraw.Draw(photo).polygon(corners.ravel().tolist(), tuple(random.integers(256, size=3)))
    return photo


def save(photo, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    photo.save(path)


def fill(root, seeds, classes="ab"):
    for seed in seeds:
        save(scene(seed), root / classes[seed % len(classes)] / f"{seed}.jpg")
    return root


def read(root):
    return read_photos(find_layout(root), Preprocessing.unscaled(16))


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_copy_is_grouped_with_its_photo_alone(tmp_path, edit):
    fill(tmp_path, range(20))
    for path in [*tmp_path.glob("*/*")]:
        save(EDITS[edit](Image.open(path)), path.with_stem(f"{path.stem}-edited"))
    photos = read(tmp_path)
    pairs = {
        (photo.path.stem.split("-")[0], group)
        for photo, group in zip(photos.files, photos.groups.tolist(), strict=True)
    }
    assert len(pairs) == len(photos.groups.unique()) == 20


def test_photos_are_not_grouped_by_the_frame_that_they_share(tmp_path):
    for path in [*fill(tmp_path, range(30)).glob("*/*")]:
        blurred = Image.open(path).resize((12, 9)).resize((240, 180))  # so the frame stands out
        save(EDITS["turned uncut"](blurred), path)
    assert len(read(tmp_path).groups.unique()) == 30


@pytest.mark.parametrize("seed", range(4))
def test_shapes_of_any_size_on_a_plain_ground_are_grouped_with_their_copies(seed):
    random, drawings = np.random.default_rng(seed), []
    for _ in range(60):
        size = random.choice([1, 2, 5, 17, 60, 333, 3000], 2)
        drawing = Image.new("RGB", size.tolist(), str(random.choice(["white", "black"])))
        corners = random.uniform(-0.2, 1.2, (random.integers(2, 7), 2)) * size
        ImageDraw.Draw(drawing).polygon(corners.ravel().tolist(), "red")
        drawings.append(views_of(drawing))
    groups = find_duplicates(Thumbnails.gather(drawings * 2)).near_copies
    assert (groups[:60] == groups[60:]).all() and len({*groups}) > 5  # many are blank
    assert find_duplicates(Thumbnails.gather(drawings[:1])).near_copies.tolist() == [0]


def test_a_later_score_leaves_out_edited_copies_of_what_was_learned(tmp_path):
    fill(tmp_path / "photos/train", range(12))
    fill(tmp_path / "photos/test", range(12, 16))
    train_folder(tmp_path / "photos", tmp_path / "run", backbone=TINY)
    fill(tmp_path / "new", range(14, 20))  # two were in the test, which taught it nothing
    for seed, edit in enumerate(EDITS.values()):
        save(edit(scene(seed)), tmp_path / "new" / "ab"[seed % 2] / f"edited-{seed}.jpg")
    assert score_folder(tmp_path / "run", tmp_path / "new")["test_photos"] == 6

    (sheet := tmp_path / "run/thumbnails.png").write_bytes(sheet.read_bytes()[:999])
    with pytest.raises(VislibError, match=r"thumbnails\.png is damaged"):
        score_folder(tmp_path / "run", tmp_path / "new")
    sheet.unlink()
    shutil.copy(tmp_path / "photos/train/a/10.jpg", tmp_path / "new/a")
    assert "copies: " in score_folder(tmp_path / "run", tmp_path / "new")["notes"][0]


@pytest.mark.parametrize("count", [1, 25, 77])
def test_thumbnails_come_back_from_their_sheet(tmp_path, count):
    edits = [*EDITS.values()] * count
    saved = Thumbnails.gather([views_of(edits[n](scene(n)).convert("RGB")) for n in range(count)])
    (tmp_path / "sheet.png").write_bytes(saved.to_png())
    opened = Thumbnails.gather(Thumbnails.from_png(tmp_path / "sheet.png").by_photo())
    np.testing.assert_equal(vars(opened), vars(saved))


def test_arbitrary_labels_on_a_few_bursts_are_no_better_than_chance(tmp_path):
    for seed in range(8):
        for shot in range(12):
            frame = scene(seed).crop((shot, shot // 2, 225 + shot, 170 + shot // 2))
            save(frame, tmp_path / "photos" / "ab"[seed % 2] / f"{seed}-{shot}.jpg")
    torch.manual_seed(0)
    metrics = train_folder(tmp_path / "photos", tmp_path / "run", backbone=TINY).metrics
    assert metrics["test_accuracy"] < 0.8 and "no better than chance" in " ".join(metrics["notes"])


def test_a_test_that_copies_the_training_photos_gives_no_score(tmp_path, capsys):
    shutil.copytree(fill(tmp_path / "photos/train", range(12)), tmp_path / "photos/test")
    out = tmp_path / "run"
    assert main(["train", str(tmp_path / "photos"), "--out", str(out), "--backbone", TINY]) == 0
    printed = capsys.readouterr()
    assert "test accuracy: none" in printed.out and "every test photo repeats" in printed.err
    assert "No score" in (out / "report.html").read_text(encoding="utf-8")


def test_a_class_of_one_burst_gives_no_score(tmp_path):
    fill(tmp_path / "photos", range(8), "a")
    for shot in range(8):
        save(scene(99).crop((shot, 0, 225 + shot, 170)), tmp_path / f"photos/b/{shot}.jpg")
    metrics = train_folder(tmp_path / "photos", tmp_path / "run", backbone=TINY).metrics
    assert metrics["test_accuracy"] is None and "'b' are all copies or shots" in metrics["notes"][0]


def test_validation_photos_that_copy_the_training_ones_choose_nothing(tmp_path):
    shutil.copytree(fill(tmp_path / "train", range(12)), tmp_path / "val")
    photos = read(fill(tmp_path / "test", range(20, 24)).parent)
    division = divide(photos)
    assert (division.parts == LEFT_OUT).tolist() == [
        one.split == "validation" for one in photos.files
    ]
    assert division.own_validation and division.masks()[1].any()


def test_a_test_of_one_class_does_not_give_the_headline(tmp_path):
    fill(tmp_path / "photos/train", range(32), "abcd")
    fill(tmp_path / "photos/test", range(40, 44), "a")
    metrics = train_folder(tmp_path / "photos", tmp_path / "run", backbone=TINY).metrics
    assert (metrics["folds"], metrics["test_photos"]) == (5, 32)
    assert "lack b, c, d" in metrics["notes"][0]


def test_five_scratches_under_a_fixed_camera_are_five_photos(tmp_path):
    random = np.random.default_rng(0)
    for colour in ("white", "black"):
        for number in range(5):
            frame = Image.fromarray(skimage.data.coffee())
            ImageDraw.Draw(frame).line(random.uniform(20, 380, 4).tolist(), colour, 3)
            save(frame, tmp_path / colour / f"{number}.jpg")
    photos = read(tmp_path)
    assert len(photos.groups.unique()) == 10 and all(mask.any() for mask in divide(photos).masks())


@pytest.mark.parametrize("seed", range(3))
def test_each_of_a_few_photos_is_answered_once_by_a_model_that_lacked_its_group(tmp_path, seed):
    for path in [*fill(tmp_path, range(30), "abc").glob("*/*")]:
        save(ImageOps.mirror(Image.open(path)), path.with_stem(f"{path.stem}-mirrored"))
    photos, answered = read(tmp_path), []

    def answer_test(fold):
        train, validation, test = fold.masks()
        assert not torch.isin(photos.groups[test], photos.groups[train | validation]).any()
        answered.append(test)
        return torch.eye(3)[photos.labels[test]]

    trials = plan_trials(photos, divide(photos, seed), seed=seed)
    logits = cross_validate(trials, photos, seed, answer_test)
    assert sum(answered).tolist() == [1] * 60 and logits.argmax(dim=1).equal(photos.labels)

    answers = photos.labels.clone()
    answers[0] = 1
    scores = score_answers(answers, photos, trials.scored)
    assert scores["test_interval"] == pytest.approx(accuracy_interval(59 / 60, 30))
    assert accuracy_interval(59 / 60, 30) != pytest.approx(accuracy_interval(1, 30), abs=0.01)
