# Tests every change, and publishes the book from main. docs/publishing.md says how to switch it on.
name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: book-${{ github.ref }}

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Get what the browser and print tests need, as they would otherwise skip
        run: chromium --version && sudo apt-get update && sudo apt-get install -y poppler-utils
      - run: python tasks.py --torch cpu test # a runner has no GPU, and a small disk

  build:
    needs: test
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Keep the downloads between runs
        uses: actions/cache@v6
        with:
          path: |
            data
            ~/.cache/huggingface/hub
          key: downloads-${{ hashFiles('vislib/downloads/*.py') }}
      # Only the data sets in tooling/shown_data.py can reach a page. Penn-Fudan is not one.
      - run: python tasks.py --torch cpu book --run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
