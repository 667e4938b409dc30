"""The Sphinx extension that finishes the book's pages. Its scripts are in `book/_static`."""

from sphinx.application import Sphinx

from tooling.pages import downloads, error_search, glossary, widgets


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", glossary.anchor_opening_paragraphs)
    app.connect("doctree-resolved", glossary.link_sections)
    app.connect("html-page-context", error_search.add_to_search_page)
    app.connect("html-page-context", widgets.add_to_page)
    app.connect("build-finished", downloads.wrap_sources)
