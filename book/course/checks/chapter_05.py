"""Checks for "Data sets and loaders"."""

import random
import weakref
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, TensorDataset, default_collate

from course.checks.comparing import (
    as_numbers,
    as_parts,
    as_positions,
    close,
    expect,
    require,
    rule_out,
)
from course.checks.inputs import growing, numbers, up_to
from course.checks.trials import Trial


class Labelled(Dataset):
    """Random pictures with these labels."""

    def __init__(self, labels: list[int]) -> None:
        self.targets, self.pictures = list(labels), numbers(len(labels), 3, 2, 2)

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return self.pictures[index], self.targets[index]

    def __repr__(self) -> str:
        return f"a data set whose targets are {self.targets}"


def check_OnlyClasses(trial: Trial) -> None:
    def contents(dataset: Any) -> list[list]:
        message = "each item is a pair: (picture, label)."
        items = [as_parts(dataset[index], 2, message) for index in range(len(dataset))]
        return [[as_numbers(part).tolist() for part in item] for item in items]

    cases = [([2, 5, 8, 2, 0], [8, 2]), ([0, 1], [3, 0]), ([0, 1], [4])]
    for size in growing(3, 40, count=20):
        wanted = random.sample(range(12), *up_to(min(size, 12)))
        cases.append((random.choices(range(12), k=size), wanted))
    for labels, wanted in cases:
        dataset = Labelled(labels)
        expected, kept = trial.solve(deepcopy(dataset), wanted), trial.ask(dataset, wanted)
        expect(len(kept), len(expected), "Count only the examples kept.", what="the length")
        # Out of order, and twice over, as a loader would ask in two epochs.
        for index in 2 * random.sample(range(len(kept)), len(kept)):
            picture, label = as_parts(kept[index], 2, "each item is a pair: (picture, label).")
            message = (
                f"index {index} gives the wrong picture. Number the kept examples from 0, in the "
                "order that they have in the wrapped data set."
            )
            require(close(picture, expected[index][0]), message)
            advice = "Labels become their positions in `wanted`."
            expect(label, expected[index][1], advice, what=f"the label at index {index}")
        require(dataset.targets == labels, "the wrapped data set's labels were changed.")
        before = contents(kept)
        trial.answer(Labelled([1, 0, 1]), [0, 1])
        message = "making a second data set changed the first. Store everything on `self`."
        require(len(kept) == len(before) and contents(kept) == before, message)


def require_streaming(trial: Trial) -> None:
    """A weak reference to a batch lasts only as long as something else still holds the batch."""
    batches: list[weakref.ref] = []
    held: list[int] = []

    def collate(examples: list) -> list[Tensor]:
        pictures, labels = default_collate(examples)
        batches.append(weakref.ref(pictures))
        held.append(sum(batch() is not None for batch in batches))
        return [pictures, labels]

    trial.ask(DataLoader(Labelled([0] * 12), batch_size=2, collate_fn=collate))
    require(held, "take the pictures from the loader, one batch at a time.")
    require(max(held) <= 3, "that holds every batch in memory. Keep only running totals.")


def check_streaming_mean(trial: Trial) -> None:
    def loader(pictures: Tensor, batch_size: int) -> DataLoader:
        labels = torch.randint(10, (len(pictures),))
        return DataLoader(TensorDataset(pictures, labels), batch_size)

    brightness = torch.tensor([0.0, 0, 0, 0, 10]).view(5, 1, 1, 1)
    pictures = (brightness + torch.arange(3).view(3, 1, 1)).repeat(1, 1, 1, 2)
    message = (
        "a last batch of one picture counted as much as a batch of four. Weight by batch size."
    )
    rule_out(trial.ask(loader(pictures, 4)), [5, 6, 7], message)
    advice = "Average over every axis but the channels, so that each picture counts once."
    for count in growing(1, 40, count=20):
        height, width, batch_size = up_to(5, 5, 8)
        trial.compare(loader(numbers(count, 3, height, width) + 1, batch_size), advice=advice)
    trial.compare(loader(numbers(300, 3, 1, 1), 2), advice="Use every batch, to the very last.")
    require_streaming(trial)


def check_split_positions(trial: Trial) -> None:
    def validation_of(count: int, held_out: int, seed: int) -> frozenset[int]:
        def split() -> list[list[int]]:
            result = trial.ask(count, held_out, seed)
            pair = as_parts(result, 2, "return a pair: (training, validation).")
            return [as_positions(part) for part in pair]

        training, validation = split()
        sizes, advice = [len(training), len(validation)], "The second part is the one held out."
        if not held_out:
            advice = "Nothing is held out here. Beware that -0 is just 0 in a slice."
        expect(sizes, [count - held_out, held_out], advice, what="the pair of sizes")
        shared = set(training) & set(validation)
        require(not shared, "some positions are in both parts. Shuffle once.")
        missing = set(range(count)) - {*training, *validation}
        require(not missing, f"position {min(missing, default=0)} is in neither part.")
        require(split() == [training, validation], "the same seed gave two different splits.")
        return frozenset(validation)

    for count, held_out in [(5, 2), (3, 0), (3, 3), (1, 1)]:
        validation_of(count, held_out, seed=0)
    # There are 120 ways to hold out 3 of 10, and 60 fair draws find about 47 of them.
    splits = {validation_of(10, 3, seed) for seed in range(60)}
    require(len(splits) > 1, "another seed gave the same split. Is it shuffled, with that seed?")
    message = f"60 seeds gave only {len(splits)} different splits. Shuffle all the positions."
    require(len(splits) > 30, message)
    fair = all(
        0 < sum(position in split for split in splits) < len(splits) for position in range(10)
    )
    require(fair, "some positions land in the same part for every seed. Shuffle them all.")
    for count in growing(2, 2000):
        validation_of(count, random.randint(0, count), seed=random.randrange(100_000))
