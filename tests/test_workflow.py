import shutil
import subprocess

import pytest

from tooling import chapters


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on the PATH")
def test_the_publishing_workflow_passes_actionlint():
    workflow = chapters.ROOT / ".github/workflows/book.yml"
    result = subprocess.run(["actionlint", workflow], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
