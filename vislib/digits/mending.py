"""Join a digit that is in two strokes, and split digits that touch.

Shapes alone cannot tell a wide digit from two narrow ones. So we propose other ways to divide the
ink, and keep those that the network finds more convincing.
"""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from vislib.digits.blobs import Blob, cropped, gap, join

Judge = Callable[[list[Blob]], np.ndarray]  # each blob's probability of being each mark


def credit(belief: np.ndarray) -> float:
    """How convincing a blob is. Letters have so many shapes that being like one counts for less."""
    return max(belief[:-1].max(), 0.6 * belief[-1])


def join_strokes(
    lines: list[list[Blob]], beliefs: dict[Blob, np.ndarray], height: float, judge: Judge
) -> list[list[Blob]]:
    """Merge close neighbours that make a better digit together. New blobs enter `beliefs`."""

    def suspicious(first: Blob, second: Blob) -> bool:
        overlapping = second.left < first.right
        uneven = min(first.height, second.height) < 0.8 * max(first.height, second.height)
        doubtful = min(beliefs[first][:10].sum(), beliefs[second][:10].sum()) < 0.9
        narrow = max(first.right, second.right) - min(first.left, second.left) < 1.25 * height
        return narrow and (overlapping or uneven or doubtful) and gap(first, second) < 0.3 * height

    neighbours = (pair for line in lines for pair in itertools.pairwise(line))
    pairs = {
        first: join([first, second]) for first, second in neighbours if suspicious(first, second)
    }
    beliefs.update(zip(pairs.values(), judge(list(pairs.values())), strict=True))
    mended: list[list[Blob]] = []
    for line in lines:
        mended.append(line[:1])
        for blob in line[1:]:
            last = mended[-1][-1]
            apart = credit(beliefs[last]) * credit(beliefs[blob])
            if last in pairs and credit(beliefs[pairs[last]]) > apart:
                mended[-1][-1] = pairs[last]
            else:
                mended[-1].append(blob)
    return mended


def slices(blob: Blob, lean: float, step: int) -> Iterator[tuple[int, int, Blob]]:
    """Every part between two cuts that could be one digit. Cuts lean, as handwriting does."""
    rows, columns = np.indices(blob.ink.shape)
    bands = ((columns + lean * rows) // step).astype(int)
    used = np.unique(bands[blob.ink > 0])
    for start, end in itertools.combinations(range(len(used) + 1), 2):
        if 2 <= end - start <= 1.3 * blob.height / step:
            inside = (bands >= used[start]) & (bands <= used[end - 1])
            part = cropped(blob.ink * inside, blob.left, blob.top)
            if part.height > 0.55 * blob.height:
                yield start, end if end < len(used) else -1, part


def split_touching(
    lines: list[list[Blob]], beliefs: dict[Blob, np.ndarray], height: float, judge: Judge
) -> list[list[Blob]]:
    """Cut each wide and doubtful blob into the parts that are together the most convincing."""
    proposals = {
        (blob, lean): list(slices(blob, lean, max(1, round(blob.height / 10))))
        for blob in itertools.chain(*lines)
        if beliefs[blob][:-1].sum() < 0.7 and 0.6 * height < blob.width < 8 * blob.height
        for lean in (0, 0.3)
    }
    parts = [part for proposal in proposals.values() for _, _, part in proposal]
    beliefs.update(zip(parts, judge(parts), strict=True))

    def unbroken(blob: Blob) -> float:  # a long run of digits looks much like a word
        return credit(beliefs[blob]) * 0.4 ** max(0, blob.width / blob.height - 1)

    # The parts must beat the whole, and also a floor that keeps scribbles from becoming digits.
    best = {
        blob: (max(unbroken(blob), 0.15 ** max(1.2, blob.width / blob.height)), [blob])
        for blob, _ in proposals
    }
    for (blob, _), proposal in proposals.items():
        # The best way to reach each cut from the left. The blob's right end is cut -1.
        reach: dict[int, tuple[float, list[Blob]]] = {0: (1.0, []), -1: best[blob]}
        for start, end, part in proposal:
            if start in reach:
                score = 0.8 * reach[start][0] * beliefs[part][:10].max()  # each cut has a price
                if end not in reach or score > reach[end][0]:
                    reach[end] = score, [*reach[start][1], part]
        best[blob] = reach[-1]
    return [[part for blob in line for part in best.get(blob, (1, [blob]))[1]] for line in lines]
