"""The `vislib` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import io
import json
import sys
import threading
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from vislib.errors import VislibError
from vislib.files import data_folder, from_home, refuse_existing


def describe_score(accuracy: float | None, interval: Sequence[float]) -> str:
    if accuracy is None:
        return "none"
    return "{:.2%} (95% interval: {:.1%} to {:.1%})".format(accuracy, *interval)


def data(options: argparse.Namespace) -> int:
    from vislib.downloads import DOWNLOADS

    print(DOWNLOADS[options.name](data_folder()))
    return 0


def train(options: argparse.Namespace) -> int:
    import torch

    from vislib.recipes import RECIPES

    if options.list:
        for name, recipe in RECIPES.items():
            print(f"{name:18}{recipe.summary}")
        return 0
    if not options.source:
        raise VislibError("name a folder of photos, or a recipe; `vislib train --list` shows them")
    if options.source not in RECIPES and not from_home(options.source).exists():
        raise VislibError(f"{options.source} is not a folder, nor a recipe: {', '.join(RECIPES)}")
    if options.out is None:
        raise VislibError("say where to save the run, with --out DIR")
    precision = torch.float32 if options.float32 else None

    if options.source in RECIPES:
        from vislib.experiments import train_to_folder

        for name in ("backbone", "fine_tune", "labels"):
            if getattr(options, name):
                flag = name.replace("_", "-")
                raise VislibError(f"--{flag} is for a folder, and {options.source} is a recipe")
        run = train_to_folder(RECIPES[options.source], options.out, options.seed, precision)
        views = "six views" if run.shifts else "mirror averaging"
        detail = f" with {views}, {run.metrics['test_accuracy_plain']:.2%} without"
        score = f"{run.metrics['test_accuracy']:.2%}{detail if run.mirror else ''}"
    else:
        from vislib.folders.training import DEFAULT_BACKBONE, train_folder

        backbone = None if options.scratch else options.backbone or DEFAULT_BACKBONE
        run = train_folder(
            options.source, options.out, seed=options.seed, backbone=backbone,
            fine_tune=options.fine_tune, labels=options.labels, precision=precision,
        )  # fmt: skip
        score = describe_score(run.metrics["test_accuracy"], run.metrics["test_interval"])
        score += ", by cross-validation" if run.metrics["folds"] else ""
        score += f"\nThe report is {options.out / 'report.html'}"
    print(f"{run.metrics['data']} test accuracy: {score}")
    print(f"Trained in {run.metrics['train_seconds']:.1f} s and saved in {options.out}")
    return 0


def predict(options: argparse.Namespace) -> int:
    from vislib import prediction, spreadsheets
    from vislib.runs import load_run

    if options.csv:
        refuse_existing(options.csv)
    run = load_run(options.run)
    if caveat := prediction.caveat(run):
        print(caveat, file=sys.stderr)
    answers, status = [], 0
    for answer in prediction.predict(run, options.photos):
        if isinstance(answer, VislibError):
            print(f"vislib: {answer}", file=sys.stderr)
            status = 1
            continue
        answers.append(answer)
        if not options.json:
            doubt = ", but unfamiliar" if answer.unfamiliar else ""
            print(f"{answer.path}: {answer.label} ({answer.confidence:.0%}){doubt}")
    if options.json:
        keys = "path", "label", "confidence", "unfamiliar"
        print(json.dumps([{key: getattr(one, key) for key in keys} for one in answers], indent=2))
    if options.csv:
        spreadsheets.write_predictions(answers, run.classes, options.csv)
    return status


def score(options: argparse.Namespace) -> int:
    from vislib.folders.scoring import score_folder

    scores = score_folder(options.run, options.folder, options.labels)
    for note in scores["notes"]:
        print(note, file=sys.stderr)
    if options.json:
        print(json.dumps(scores, indent=2))
        return 0
    overall = describe_score(scores["test_accuracy"], scores["test_interval"])
    print(f"Accuracy on {scores['test_photos']:,} photos: {overall}")
    for name, one in scores["by_class"].items():
        print(f"  {name}: {describe_score(one['accuracy'], one['interval'])}")
    return 0


def demo(options: argparse.Namespace) -> int:
    from vislib.demo import open_server
    from vislib.runs import load_run

    if not 0 <= options.port < 2**16:
        raise VislibError(f"there is no port {options.port}. The last is 65535")
    server = open_server(load_run(options.run), options.port)
    print(f"Open http://127.0.0.1:{server.port} in a browser. Ctrl-C stops it.", flush=True)
    server.serve_forever()
    return 0


def export(options: argparse.Namespace) -> int:
    from vislib.export import export_onnx
    from vislib.runs import load_run

    export_onnx(load_run(options.run), options.out)
    print(options.out)
    return 0


def digits(options: argparse.Namespace) -> int:
    from vislib.digits import read_digits
    from vislib.digits.annotation import save_annotated

    reading = read_digits(options.photo)
    if options.annotate:
        save_annotated(options.photo, reading, options.annotate)
    if not reading.lines:
        print(f"No digits found in {options.photo}", file=sys.stderr)
    if options.json:
        print(json.dumps({"text": reading.text, **asdict(reading)}))
    elif reading.lines:
        print(reading.text)
    return 0


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vislib",
        description="Train and use the book's image classifiers.",
        epilog="VISLIB_DATA sets the data folder. With no network, VISLIB_PRACTICE=1 trains on "
        "generated practice data.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("data", help="download a data set and check it")
    command.add_argument("name", choices=["cifar10", "mnist", "weather"])
    command.set_defaults(action=data)

    command = commands.add_parser("train", help="train on a folder of photos, or train a recipe")
    command.add_argument("source", nargs="?", metavar="FOLDER|RECIPE")
    command.add_argument("--list", action="store_true", help="list the recipes")
    command.add_argument("--out", type=Path, metavar="DIR", help="the folder to save the run in")
    command.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    command.add_argument("--float32", action="store_true", help="turn mixed precision off")
    command.add_argument("--labels", type=Path, metavar="CSV", help="a table of the photos' labels")
    command.add_argument("--fine-tune", action="store_true", help="train the backbone too (slow)")
    start = command.add_mutually_exclusive_group()
    start.add_argument("--backbone", metavar="NAME", help="for a folder: another timm model")
    start.add_argument("--scratch", action="store_true", help="for a folder: download nothing")
    command.set_defaults(action=train)

    command = commands.add_parser("predict", help="name what is in photos")
    command.add_argument("run", metavar="DIR", help="a folder that `vislib train` saved")
    command.add_argument("photos", nargs="+", metavar="PHOTO", help="files, or folders of them")
    command.add_argument("--json", action="store_true", help="print a JSON list")
    command.add_argument("--csv", type=Path, metavar="OUT.csv", help="save every probability")
    command.set_defaults(action=predict)

    command = commands.add_parser("score", help="score a run on a new folder of labelled photos")
    command.add_argument("run", metavar="DIR", help="a folder that `vislib train` saved")
    command.add_argument("folder", metavar="FOLDER")
    command.add_argument("--labels", type=Path, metavar="CSV", help="a table of the photos' labels")
    command.add_argument("--json", action="store_true", help="print the scores as JSON")
    command.set_defaults(action=score)

    command = commands.add_parser("demo", help="try a run in a browser, on photos or the webcam")
    command.add_argument("run", metavar="DIR", help="a folder that `vislib train` saved")
    command.add_argument("--port", type=int, default=0, metavar="N", help="default: any free one")
    command.set_defaults(action=demo)

    command = commands.add_parser("export", help="write a run as an ONNX file")
    command.add_argument("run", metavar="DIR", help="a folder that `vislib train` saved")
    command.add_argument("out", type=Path, metavar="OUT.onnx")
    command.set_defaults(action=export)

    command = commands.add_parser("digits", help="read handwritten digits and signs from a photo")
    command.add_argument("photo", type=Path, metavar="PHOTO")
    command.add_argument("--json", action="store_true", help="also give boxes and confidences")
    command.add_argument("--annotate", type=Path, metavar="OUT.png", help="draw them on a copy")
    command.set_defaults(action=digits)
    return parser


def report_thread_failure(failure: threading.ExceptHookArgs) -> None:
    """On a full disk, TensorBoard's thread hands its error to ours, which says it in one line."""
    if not isinstance(failure.exc_value, OSError):
        threading.__excepthook__(failure)


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    threading.excepthook = report_thread_failure
    try:
        return int(options.action(options))
    except (VislibError, OSError) as error:
        print(f"vislib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("vislib: stopped. The same command carries on where it can.", file=sys.stderr)
        return 130
