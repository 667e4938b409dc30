"""Give the search page the messages of appendix B, for `error_search.js` to match."""

import html
import json
import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

APPENDIX = "book/b_errors"
# As `fails_with` prints it: the kind of error, then the message, with its later lines indented.
PRINTED = re.compile(r"^[\w.]*(?:Error|Exception|Warning): (.*(?:\n .*)*)", re.MULTILINE)
# Our example's names and paths, for which a reader has their own.
QUOTED = re.compile(r"""(?<!\w)(['"])\S*?\1""")


def messages(entry: nodes.section) -> list[str]:
    """Those in an entry's heading, those that its prose sets in italics, and those it prints."""
    found = re.split(r", or:? ", entry[0].astext())
    found += [italic.astext() for italic in entry.findall(nodes.emphasis)]
    for block in entry.findall(nodes.literal_block):
        found += [QUOTED.sub("", message) for message in PRINTED.findall(block.astext())]
    return found


def add_to_search_page(app: Sphinx, name: str, *_: Any) -> None:
    if name != "search":
        return
    entries = [
        {
            "page": APPENDIX,
            "pageTitle": html.escape(app.env.titles[APPENDIX].astext()),
            "title": html.escape(entry[0].astext()),
            "anchor": f"#{entry['ids'][0]}",
            "messages": messages(entry),
        }
        for entry in app.env.get_doctree(APPENDIX).findall(nodes.section)
        if isinstance(entry.parent.parent, nodes.section)  # a third-level heading
    ]
    text = json.dumps(entries).replace("<", r"\u003c")  # no message can end the script
    app.add_js_file(None, body=f"const ERROR_ENTRIES = {text};")
    app.add_js_file("error_search.js")
