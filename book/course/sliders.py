"""Figures with sliders. Every frame is drawn beforehand, so they need no Python to move."""

import base64
import io
import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.pyplot as plt
from IPython.display import display

Values = Iterable[Any] | Callable[..., Iterable[Any]]
MOST_FRAMES = 200  # about 4 MB of page


def settings_tree(
    sliders: Mapping[str, Values], visit: Callable[..., Any], /, **set_so_far: Any
) -> Any:
    """A list of (value, subtree) for the first slider that is not set. `visit` makes the leaves."""
    if len(set_so_far) == len(sliders):
        return visit(**set_so_far)
    name, values = [*sliders.items()][len(set_so_far)]
    values = list(values(**set_so_far) if callable(values) else values)
    if not values:
        raise ValueError(f"The slider {name} has no values.")
    return [
        (str(value), settings_tree(sliders, visit, **set_so_far, **{name: value}))
        for value in values
    ]


def slider_html(
    draw: Callable[..., str | None],
    alt: str,
    start: Mapping[str, Any],
    sliders: Mapping[str, Values],
) -> str:
    wanted: list[object] = []
    settings_tree(sliders, lambda **settings: wanted.append(settings))
    if len(wanted) > MOST_FRAMES:
        raise ValueError(f"That makes {len(wanted):,} frames, and the limit is {MOST_FRAMES}.")

    def frame(**settings: Any) -> dict[str, str]:
        caption, content = draw(**settings), io.BytesIO()
        plt.savefig(content, format="webp")
        plt.close()
        picture = f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}"
        return {"picture": picture, "caption": caption or ""}

    level = frames = settings_tree(sliders, frame)
    controls = []
    for name in sliders:
        values = [value for value, _ in level]
        position = values.index(str(start[name])) if name in start else 0
        controls.append((name.replace("_", " "), position, len(values) - 1, values[position]))
        level = level[position][1]
    source = Path(__file__).with_name("slider.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True)
    return template.render(frames=json.dumps(frames), controls=controls, first=level, alt=alt)


def slider(
    draw: Callable[..., str | None],
    alt: str = "",
    start: Mapping[str, Any] | None = None,
    **sliders: Values,
) -> None:
    """Show `draw`'s figure with a slider for each of its arguments, and the caption it returns.

    Give each argument a list of values, or a function that makes the list from the arguments
    before it. `start` holds the values to show first, and `alt` describes the figure in words.
    """
    html = slider_html(draw, alt, start or {}, sliders)
    display({"text/html": html, "text/plain": "<Figure with sliders>"}, raw=True)
