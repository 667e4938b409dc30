"""`python -m tooling.live` installs the runtime ahead of the tests, which have no network."""

from tooling.live.runtime import install

install()
