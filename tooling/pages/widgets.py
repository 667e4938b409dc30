"""Put a live model after each note that marks its place, and load the scripts on that page only."""

import json
import re
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from sphinx.application import Sphinx

from tooling import chapters
from tooling.live.networks import RUNS
from tooling.live.samples import PHOTOS

NOTE = re.compile(r'(?s)<p class="live-note" data-widget="(\w+)">.*?</p>')
NETWORKS = {"digit": "mnist-cnn", "photo": "cifar10-90", "cover": "cifar10-90"}
SHARED_SCRIPTS = ["files", "network", "shrink", "photos", "pad", "widget"]
TEMPLATES = Environment(
    loader=FileSystemLoader(chapters.ROOT / "tooling/live/widgets"),
    autoescape=True,
    undefined=StrictUndefined,
)


def render(widget: str) -> str:
    network = NETWORKS[widget]
    run = json.loads((RUNS[network] / "run.json").read_bytes())
    template = TEMPLATES.get_template(f"{widget}.html")
    return template.render(widget=widget, network=network, run=run, photos=PHOTOS)


def add_to_page(app: Sphinx, name: str, template: str, context: dict[str, Any], *_: Any) -> None:
    if not (widgets := NOTE.findall(context.get("body", ""))):
        return
    context["body"] = NOTE.sub(lambda note: note[0] + render(note[1]), context["body"])
    app.add_css_file("live/live.css")
    for script in [*SHARED_SCRIPTS, *(f"{widget}_widget" for widget in widgets)]:
        app.add_js_file(f"live/{script}.js", loading_method="defer")
