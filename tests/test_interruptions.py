"""Real kills and real failures to write, at every point at which a run touches its folder."""

import itertools
import multiprocessing
import os
import signal
import sys
from dataclasses import replace

import numpy as np
import pytest

from vislib.cli import main
from vislib.errors import VislibError
from vislib.experiments import train_to_folder
from vislib.folders import scratch
from vislib.folders.training import train_folder
from vislib.practice import draw_sky
from vislib.recipes import RECIPES
from vislib.runs import PRETRAINED_CIFAR10, load_run, save_run

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")
pytestmark = pytest.mark.usefixtures("practice")


def train(how, folder):
    """Runs in a child process, and returns an exit status."""
    RECIPES["mnist-linear"], scratch.EPOCHS = replace(RECIPES["mnist-linear"], epochs=2), 2
    photos = folder.parent / "photos"
    if how == "recipe, library":
        train_to_folder(RECIPES["mnist-linear"], folder)
    elif how == "folder, library":
        train_folder(photos, folder, backbone=None)
    else:
        source = ["mnist-linear"] if how == "recipe, command" else [str(photos), "--scratch"]
        return main(["train", *source, "--out", str(folder)])
    return 0


def overwrite(_, folder):
    run = load_run(PRETRAINED_CIFAR10)
    run.model.head.weight.data.neg_()
    run.metrics["notes"] = "longer than the weights" * 200_000
    save_run(run, folder, overwrite=True)
    return 0


def child(pipe, job, how, folder, kill_at=None, most_bytes=None, kill_in_write=False):
    changes = itertools.count()

    def watch(event, arguments):
        changing = event in ("os.rename", "os.remove") and str(arguments[0]).startswith(str(folder))
        if changing and os.path.lexists(arguments[0]) and next(changes) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    sys.stdout = sys.stderr = os.fdopen(pipe.fileno(), "w")  # the limit does not apply to a pipe
    os.environ["VISLIB_PRACTICE"] = "1"
    if kill_in_write:  # Python ignores the signal that the system sends at the limit
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if most_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    sys.exit(job(how, folder))


def attempt(*arguments, **fault):
    """The exit status of a child that meets this fault, and what it printed."""
    context = multiprocessing.get_context("forkserver")  # so that PyTorch is imported only once
    context.set_forkserver_preload(
        ["vislib.folders.training", "vislib.logs", "scipy.stats", "pytest"]
    )
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=child, args=(writer, *arguments), kwargs=fault)
    process.daemon = True
    process.start()
    writer.close()
    process.join(120)
    assert process.exitcode is not None, "it hangs"
    with reader:
        return process.exitcode, os.read(reader.fileno(), 2**16).decode()


def summary(folder):
    load_run(folder)
    return (folder / "model.safetensors").read_bytes(), {path.name for path in folder.iterdir()}


@pytest.fixture(params=["recipe, library", "recipe, command", "folder, library", "folder, command"])
def how(request, tmp_path):
    random = np.random.default_rng(0)
    for kind, number in itertools.product(["rain", "shine"], range(6)):
        (tmp_path / "photos" / kind).mkdir(parents=True, exist_ok=True)
        draw_sky(kind, random).save(tmp_path / "photos" / kind / f"{number}.jpg")
    return request.param


@pytest.fixture
def unbroken(how, tmp_path):
    status, errors = attempt(train, how, tmp_path / "unbroken")
    assert status == 0, errors
    return summary(tmp_path / "unbroken")


def test_after_a_kill_at_any_save_the_same_call_finishes_the_run(how, unbroken, tmp_path):
    for moment in itertools.count():
        folder = tmp_path / f"killed-{moment}"
        status, _ = attempt(train, how, folder, kill_at=moment)
        if status == 0:
            break
        assert status == -signal.SIGKILL
        if (folder / "run.json").exists():  # only the tidying up was left to do
            assert summary(folder)[0] == unbroken[0]
        else:
            assert attempt(train, how, folder)[0] == 0
            assert summary(folder) == unbroken
    assert moment >= 8  # the marker, two checkpoints, three files and two removals


def test_a_kill_halfway_through_a_file_does_no_harm(how, unbroken, tmp_path):
    folder = tmp_path / "killed"
    status, _ = attempt(train, how, folder, most_bytes=20_000, kill_in_write=True)
    assert status == -signal.SIGXFSZ
    assert [path.stat().st_size for path in folder.glob("*.partial")] == [20_000]
    assert attempt(train, how, folder)[0] == 0
    assert summary(folder) == unbroken


@pytest.mark.parametrize("most_bytes", [10, 80, 20_000])
def test_a_full_disk_is_named_and_the_run_carries_on_later(how, unbroken, tmp_path, most_bytes):
    folder = tmp_path / "full"
    status, errors = attempt(train, how, folder, most_bytes=most_bytes)
    assert status == 1 and str(folder) in errors.splitlines()[-1]
    assert "library" in how or "Traceback" not in errors
    assert attempt(train, how, folder)[0] == 0
    assert summary(folder) == unbroken


@pytest.mark.parametrize("kill_in_write", [False, True])
def test_a_failed_overwrite_leaves_the_old_run(tmp_path, kill_in_write):
    save_run(load_run(PRETRAINED_CIFAR10), tmp_path)
    before = summary(tmp_path)[0]
    room = len(before) + 1000  # for the new weights, but not for the metrics that follow them
    assert attempt(overwrite, None, tmp_path, most_bytes=room, kill_in_write=kill_in_write)[0] != 0
    assert summary(tmp_path)[0] == before


@pytest.mark.parametrize("renamed", [1, 2])
def test_an_overwrite_killed_between_its_renames_is_refused_and_can_be_finished(tmp_path, renamed):
    old = load_run(PRETRAINED_CIFAR10)
    save_run(old, tmp_path)
    assert attempt(overwrite, None, tmp_path, kill_at=renamed)[0] == -signal.SIGKILL
    with pytest.raises(VislibError, match="belongs to another run"):
        load_run(tmp_path)
    for draft in tmp_path.glob("*.partial"):
        draft.replace(draft.with_suffix(""))
    assert load_run(tmp_path).model.head.weight.equal(-old.model.head.weight)
