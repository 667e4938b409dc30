"""Show an error on purpose, without stopping the chapter."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fails_with(kind: type[Exception]) -> Iterator[None]:
    """Print the error that the block raises. It is itself an error if the block raises none."""
    try:
        yield
    except kind as error:
        for line in f"{type(error).__name__}: {error}".strip().splitlines():
            print(textwrap.fill(line.expandtabs(2), 88, subsequent_indent="    "))
    else:
        raise AssertionError(f"The text expects a {kind.__name__} here, but there was none.")
