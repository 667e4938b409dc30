"""How the build gets the live models' files, and keeps them."""

import json

import pytest

from tooling.live import cache, runtime


def test_a_folder_is_made_again_only_after_a_change_or_a_failure(tmp_path, monkeypatch):
    def fill(folder):
        made.append(text := source.read_text())
        (folder / text).touch()
        if len(made) == 2:
            raise OSError

    monkeypatch.setattr(cache, "CACHE", tmp_path / "cache")
    made, source = [], tmp_path / "source"
    for _ in range(2):
        source.write_text("old")
        cache.cached_folder("name", [source], fill)
    source.write_text("new")
    with pytest.raises(OSError):
        cache.cached_folder("name", [source], fill)
    folder = cache.cached_folder("name", [source], fill)
    assert made == ["old", "new", "new"]
    assert (folder / "new").exists() and not (folder / "old").exists()


def test_a_failed_fetch_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime, "npm", lambda *_, **__: 1)
    with pytest.raises(SystemExit, match="once with a network"):
        runtime.fetch(tmp_path)


def test_the_lock_file_pins_every_package_by_its_hash_and_names_no_registry():
    wanted, lock = (json.loads(path.read_bytes()) for path in runtime.PINS)
    packages = lock["packages"]
    assert packages.pop("")["dependencies"] == wanted["dependencies"]
    assert packages and all("integrity" in one for one in packages.values())
    assert not any("resolved" in one for one in packages.values())


def test_the_book_carries_the_runtimes_licence(html):
    licence = (html / "_static/live/files/LICENSE.txt").read_text(encoding="utf-8")
    assert "MIT License" in licence and "Microsoft" in licence
