"""`python -m tooling run|store|build|pictures`, as `tasks.py` calls it."""

import sys

from tooling.build import build
from tooling.execute import run, store
from tooling.pictures import download

task, *names = sys.argv[1:]
if task in ("build", "pictures"):
    missing = download() if task == "pictures" else []
    print("Building the book ...", file=sys.stderr)
    print(f"Open {build().as_uri()}")
    if missing:
        sys.exit(f"Could not download {', '.join(missing)}, so some figures may be stand-ins.")
else:
    {"run": run, "store": store}[task](names)
