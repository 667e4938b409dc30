"""The book's figures, in one style. Each function returns its Matplotlib figure."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from torch import Tensor

from vislib.errors import VislibError
from vislib.training import Epoch

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
SPLITS = [("training", "scores", "--"), ("validation", "validation_scores", "-")]


def use_style() -> None:
    plt.style.use(
        {
            "axes.prop_cycle": plt.cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "figure.facecolor": "white",  # opaque, so that it stays legible on a dark page
            "figure.figsize": (6.5, 3.2),
            "font.size": 10,
            "image.interpolation": "antialiased",
            "legend.frameon": False,
        }
    )


def literal(text: object) -> str:
    """Matplotlib would read text between dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def show_images(
    images: Sequence[Any] | Tensor,
    titles: Sequence[object] | None = None,
    columns: int | None = None,
    signed: bool = False,
) -> Figure:
    """A grid of Pillow pictures, (height, width, 3) arrays or (channels, height, width) tensors.

    Whole numbers are drawn from 0 to 255 and floats from 0 to 1. `signed` is for grey maps around
    zero: blue is negative and red positive, on one scale for all.
    """
    arrays = [_as_array(image) for image in images]
    if not arrays:
        raise VislibError("there are no pictures to show")
    columns = columns or min(len(arrays), 8)
    rows = math.ceil(len(arrays) / columns)
    tallness = max(array.shape[0] / array.shape[1] for array in arrays)
    width = min(8 / columns, 2.8 / tallness)
    height = width * tallness
    height += 0.2 * max(str(title).count("\n") + 1 for title in titles) if titles else 0
    figure, grid = plt.subplots(rows, columns, figsize=(width * columns, height * rows + 0.1))
    panels = np.ravel(grid)
    for axes in panels:
        axes.set_axis_off()
    limit = max(float(np.abs(array).max()) for array in arrays) or 1
    for index, (axes, array) in enumerate(zip(panels, arrays, strict=False)):
        if signed:
            axes.imshow(array, cmap="RdBu_r", vmin=-limit, vmax=limit)
        else:
            axes.imshow(array, cmap="gray", vmin=0, vmax=1 if array.dtype.kind in "fb" else 255)
        if titles:
            axes.set_title(literal(titles[index]), fontsize=10 if columns < 6 else 8)
    return figure


def _as_array(image: Any) -> np.ndarray:
    if isinstance(image, Tensor):
        image = image.detach().cpu()
        image = image.float() if image.is_floating_point() else image
        image = image.permute(1, 2, 0).squeeze(2) if image.ndim == 3 else image
    return np.asarray(image)


def show_numbers(
    matrices: Sequence[Any], titles: Sequence[object], limits: tuple[float, float] | None = None
) -> Figure:
    """Small matrices side by side, each cell shaded by its value and with the value written in."""
    arrays = [_as_array(matrix) for matrix in matrices]
    widths = [array.shape[1] for array in arrays]
    cell = min(0.5, 8 / (sum(widths) + len(widths)))
    size = (cell * (sum(widths) + len(widths)), cell * max(map(len, arrays)) + 0.5)
    figure, grid = plt.subplots(1, len(arrays), figsize=size, width_ratios=widths)
    for axes, array, title in zip(np.ravel(grid), arrays, titles, strict=True):
        _shaded_cells(axes, array, "gray", limits)
        axes.set(title=literal(title), xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    return figure


def _shaded_cells(
    axes: Axes, values: np.ndarray, colours: str, limits: tuple[float, float] | None = None
) -> None:
    shading = axes.imshow(values, cmap=colours, clim=limits)
    brightness = shading.to_rgba(values)[..., :3].mean(axis=-1)
    for (row, column), value in np.ndenumerate(values):
        ink = "black" if brightness[row, column] > 0.5 else "white"
        axes.text(column, row, f"{value:zg}", color=ink, ha="center", va="center", fontsize=8)


def plot_history(
    histories: Sequence[Epoch] | Mapping[str, Sequence[Epoch]], figure: Figure | None = None
) -> Figure:
    """The loss and each score by epoch, for one run or for several named ones."""
    named = histories if isinstance(histories, Mapping) else {"": histories}
    every = [epoch for history in named.values() for epoch in history]
    measures = {name: None for epoch in every for name in epoch.scores | epoch.validation_scores}
    figure = figure or plt.figure(figsize=(4 * max(2, len(measures)), 3.2))
    panels = figure.subplots(1, len(measures) or 1, squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=False):
        for index, (name, history) in enumerate(named.items()):
            for split, part, dashes in SPLITS:
                values = [getattr(epoch, part).get(measure) for epoch in history]
                if any(value is not None for value in values):
                    axes.plot(
                        [epoch.number for epoch in history], np.array(values, dtype=float),
                        dashes + ("o" if len(history) <= 15 else ""), ms=3,
                        color=COLOURS[(index if name else split != "training") % len(COLOURS)],
                        label=literal(f"{name}, {split}" if name else split),
                    )  # fmt: skip
        axes.set(xlabel="epoch", ylabel=literal(measure))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if measure.endswith("accuracy"):
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    lines = panels[0].lines
    figure.legend(lines, [str(line.get_label()) for line in lines],
                  loc="outside upper center", ncols=min(len(lines), 4))  # fmt: skip
    return figure


def plot_shares(names: Sequence[str], shares: Sequence[float] | Tensor, label: str) -> Figure:
    """Bars for values between 0 and 1, such as probabilities or each class's accuracy."""
    figure, axes = plt.subplots(figsize=(6.5, 0.27 * len(names) + 0.7))
    values = [float(share) for share in shares]
    bars = axes.barh(range(len(names)), values, tick_label=[literal(name) for name in names])
    axes.bar_label(bars, [f"{value:.1%}" for value in values], padding=3)
    axes.set(xlabel=literal(label), xlim=(0, 1.1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    return figure


def plot_confusion(confusion: Tensor, classes: Sequence[str]) -> Figure:
    """Rows are true classes and columns predicted ones, so mistakes lie off the diagonal."""
    side = 2 + 0.35 * len(classes)
    figure, axes = plt.subplots(figsize=(side, side))
    _shaded_cells(axes, _as_array(confusion), "Blues")
    names = [literal(name) for name in classes]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="predicted class", ylabel="true class")
    return figure
