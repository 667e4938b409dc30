"""Appendix B quotes a dead worker's last line, and keeps its traceback off the page."""

import os
import subprocess
import sys

import pytest

from course.workers import quoting_workers


def test_only_the_last_line_is_shown_and_without_colours(capfd):
    with pytest.raises(subprocess.CalledProcessError), quoting_workers():
        command = [sys.executable, "-c", "raise KeyError('lost')"]
        subprocess.run(command, env=os.environ | {"PYTHON_COLORS": "1"}, check=True)
    os.write(2, b"afterwards")
    assert capfd.readouterr() == ("KeyError: 'lost'\n", "afterwards")


def test_a_silent_block_prints_nothing(capfd):
    with quoting_workers():
        pass
    assert capfd.readouterr() == ("", "")
