"""The files that the live models load: the runtime, the networks and the sample pictures.

`tooling/pages/widgets.py` puts the widgets in the pages, and `book/_static/live` has their scripts.
"""

import base64
import gzip
import shutil
from pathlib import Path

from tooling.live import networks, runtime, samples


def write_as_script(folder: Path, name: str, content: bytes) -> None:
    """A page on disk may run a script but not fetch a file. `files.js` unpacks this one."""
    packed = base64.b64encode(gzip.compress(content, compresslevel=6)).decode()
    (folder / f"{name}.js").write_text(f'receiveFile("{packed}");\n', encoding="ascii")


def write_files(folder: Path) -> None:
    installed = runtime.install()
    folder.mkdir(parents=True)
    shutil.copy(installed / runtime.SCRIPT, folder)
    engine = [installed / name for name in runtime.ENGINE]
    for path in [*engine, *networks.export(), *samples.photos()]:
        write_as_script(folder, path.name, path.read_bytes())
    write_as_script(folder, "digits.json", samples.digits())
    runtime.copy_licences(folder)
