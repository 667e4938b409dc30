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
# Our example's names and paths, for which a reader has their own. `'__main__'` is Python's.
OUR_OWN = re.compile(r"""(?<!\w)(['"])(?!__)\S*?\1|\S*[/\\]\S*""")


def messages(entry: nodes.section) -> list[str]:
    """Those in an entry's heading or in italics, and any `SomeError: ...` in code or output."""
    found = re.split(r", or:? ", entry[0].astext())
    found += [italic.astext() for italic in entry.findall(nodes.emphasis)]
    for code in (*entry.findall(nodes.literal), *entry.findall(nodes.literal_block)):
        for message in PRINTED.findall(code.astext()):
            # A reader may have only one of its lines. Four spaces mark a line that was wrapped.
            found += OUR_OWN.sub("", message).replace("\n    ", " ").splitlines()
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
