"""Score a saved run on a new folder of labelled photos."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vislib.errors import VislibError
from vislib.files import PathLike, from_home
from vislib.folders.duplicates import find_duplicates
from vislib.folders.groups import find_groups
from vislib.folders.layout import find_labelled
from vislib.folders.names import class_key
from vislib.folders.photos import Photos, read_photos
from vislib.folders.scores import score_answers
from vislib.folders.thumbnails import Thumbnails
from vislib.prediction import classify_pixels
from vislib.runs import load_run


def score_folder(
    run_folder: PathLike, folder: PathLike, labels: PathLike | None = None, progress: bool = True
) -> dict[str, Any]:
    """The scores, as in `metrics.json`. Of a folder that is split, only the test photos count."""
    run, layout = load_run(run_folder), find_labelled(folder, labels)
    names = {class_key(name): name for name in run.classes}
    splits, notes = {photo.split for photo in layout.photos}, layout.notes
    split = next((one for one in ("test", "validation", "train") if one in splits), None)
    notes += [f"Only the {split} photos were scored."] if len(splits) > 1 else []
    chosen = [photo for photo in layout.photos if photo.split == split]
    if not chosen:
        raise layout.refuse("it has no photos in class folders")
    if strangers := sorted({one.label for one in chosen if class_key(one.label) not in names}):
        raise VislibError(
            f"{layout.folder}: the run has no class {strangers[0]!r}. "
            f"Its classes are {', '.join(run.classes)}"
        )
    chosen = [photo._replace(label=names[class_key(photo.label)]) for photo in chosen]
    layout = replace(layout, classes=run.classes, photos=chosen)
    photos = read_photos(layout, run.preprocessing, partial(classify_pixels, run), progress)

    new = ~_learned_from(from_home(run_folder), photos)
    if not new.any():
        raise VislibError(
            f"{layout.folder}: there is no score, as the run learned from these photos"
        )
    notes += (
        [f"Left out, as the run learned from them or their copies: {(~new).sum()}"]
        if not new.all()
        else []
    )
    scores = score_answers(photos.values[new].argmax(dim=1), photos, new)
    if absent := [name for name, one in scores["by_class"].items() if not one["different"]]:
        notes.append(f"The score says nothing of {', '.join(absent)}, which had no photos.")
    return scores | {"notes": notes + scores["notes"]}


def _learned_from(run_folder: Path, photos: Photos) -> torch.Tensor:
    """Which photos would have shared a group with one that the run learned from."""
    listed, sheet = run_folder / "photos.json", run_folder / "thumbnails.png"
    rows = (
        [row for row in json.loads(listed.read_bytes()) if "label" in row]
        if listed.exists()
        else []
    )
    learned = np.array([row["split"] in ("train", "validation") for row in rows])
    known = {row.get("checksum") for row, used in zip(rows, learned, strict=True) if used}
    seen = np.array([checksum in known for checksum in photos.checksums])
    if rows and sheet.exists():
        both = Thumbnails.gather(
            Thumbnails.from_png(sheet).by_photo() + photos.thumbnails.by_photo()
        )
        numbers = {name: number for number, name in enumerate(photos.layout.classes)}
        labels = np.array([numbers[row["label"]] for row in rows] + photos.labels.tolist())
        old, new = np.split(find_groups(both.pixels, find_duplicates(both), labels)[0], [len(rows)])
        seen |= np.isin(new, old[learned])
    return torch.isin(photos.groups, photos.groups[torch.from_numpy(seen)])
