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

env:
  PIP_NO_CACHE_DIR: "1" # a second copy of PyTorch's GPU libraries would only fill the disk

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: chromium --version # without it, the browser tests would skip
      - run: python tasks.py test

  build:
    needs: test
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Keep the downloads between runs
        uses: actions/cache@v4
        with:
          path: |
            data
            ~/.cache/huggingface/hub
          key: downloads-${{ hashFiles('vislib/downloads/*.py') }}
      - run: python tasks.py book --run
      - uses: actions/upload-pages-artifact@v4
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
        uses: actions/deploy-pages@v4
