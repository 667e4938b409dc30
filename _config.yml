title: From Pixels to ResNets
author: the From Pixels to ResNets authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, .venv, data, docs, "**.ipynb_checkpoints"]

# The one place for the book's public address. Once it is set, `python tasks.py store` writes it
# into every chapter's set-up cell, and the pages get Colab buttons.
repository:
  url: ""
  branch: main

execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [dollarmath, substitution]

sphinx:
  local_extensions:
    tooling.pages: .
  config:
    # Listed in full to leave out Thebe, which we do not use and which puts an error in every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.viewcode
      - tooling.pages
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [download.js, print.js, tables.js]
    myst_heading_anchors: 3
    # For the reference, which is made from the library's docstrings.
    default_role: literal
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    autodoc_inherit_docstrings: false
    toc_object_entries: false
    nb_merge_streams: true
    nb_code_prompt_show: Show the set-up cell
    nb_code_prompt_hide: Hide the set-up cell
