"""A page on this computer that shows a run's answer for a dropped photo, or for the webcam."""

import io
import logging
import threading
from typing import Any

from vislib.errors import VislibError
from vislib.prediction import answer_pixels, caveat
from vislib.runs import Run

try:
    import flask
    from werkzeug.serving import BaseWSGIServer, make_server
except ModuleNotFoundError as error:
    raise VislibError('demo needs Flask. In the book\'s folder: pip install ".[demo]"') from error

MAX_BYTES = 200_000_000


def make_app(run: Run) -> flask.Flask:
    app, one_at_a_time = flask.Flask(__name__, template_folder="."), threading.Lock()
    # Checking the host's name stops a web site from posing as this computer.
    app.config.update(MAX_CONTENT_LENGTH=MAX_BYTES, TRUSTED_HOSTS=["localhost", "127.0.0.1"])

    @app.get("/")
    def page() -> str:
        return flask.render_template("page.html", classes=run.classes, caveat=caveat(run))

    @app.put("/answer")  # a browser lets no other site PUT
    def answer() -> tuple[dict[str, Any], int]:
        try:
            picture = run.preprocessing.open(io.BytesIO(flask.request.get_data()))
        except VislibError as error:
            return {"error": str(error).removeprefix("the file: ")}, 400
        with one_at_a_time:
            [chances], [unfamiliar] = answer_pixels(run, run.preprocessing.pixels(picture)[None])
        return {"probabilities": chances.tolist(), "unfamiliar": unfamiliar}, 200

    @app.errorhandler(413)
    def too_large(_: Exception) -> tuple[dict[str, str], int]:
        return {"error": f"over {MAX_BYTES:,} bytes, which is the limit"}, 413

    return app


def open_server(run: Run, port: int = 0) -> BaseWSGIServer:
    """Only this computer can reach it. Port 0 takes any that is free."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    return make_server("127.0.0.1", port, make_app(run), threaded=True)
