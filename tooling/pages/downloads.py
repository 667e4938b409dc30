"""Copy each page's source into a script, which `download.js` loads in order to save it."""

import json

from sphinx.application import Sphinx


def wrap_sources(app: Sphinx, error: Exception | None) -> None:
    for pattern in ("*.ipynb", "*.md"):
        for source in (app.outdir / "_sources").rglob(pattern):
            arguments = json.dumps([source.name, source.read_text(encoding="utf-8")])
            script = source.with_name(f"{source.name}.js")
            script.write_text(f"saveSource(...{arguments});\n", encoding="utf-8")
