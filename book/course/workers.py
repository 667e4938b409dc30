"""Show why a loader's worker died, without its traceback."""

import os
import re
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

STANDARD_ERROR = 2
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


@contextmanager
def quoting_workers() -> Iterator[None]:
    """Print only the last line that processes started in the block write to standard error."""
    # A notebook has no file that a worker could read. Hide ours, in case the page runs as a script.
    as_notebook = patch.object(sys.modules["__main__"], "__file__", None, create=True)
    with tempfile.TemporaryFile() as log, as_notebook:
        original = os.dup(STANDARD_ERROR)
        os.dup2(log.fileno(), STANDARD_ERROR)  # a worker inherits this, and not `sys.stderr`
        try:
            yield
        finally:
            os.dup2(original, STANDARD_ERROR)
            os.close(original)
            log.seek(0)
            for line in log.read().decode(errors="replace").strip().splitlines()[-1:]:
                print(textwrap.fill(COLOUR_CODE.sub("", line), 88, subsequent_indent="    "))
