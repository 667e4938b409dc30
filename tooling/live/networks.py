"""Export the saved runs that the pages use."""

import sys
from pathlib import Path

from tooling import chapters
from tooling.live.cache import cached_folder

RUNS = {
    "mnist-cnn": chapters.ROOT / "tooling/live/mnist-cnn",
    "cifar10-90": chapters.ROOT / "vislib/pretrained/cifar10-90",
}


def export() -> list[Path]:
    sources = [Path(__file__), *chapters.ROOT.glob("vislib/**/*.py")]
    sources += [run / "run.json" for run in RUNS.values()]  # which has the weights' hash
    folder = cached_folder("networks", sources, export_into)
    return [folder / f"{name}.onnx" for name in RUNS]


def export_into(folder: Path) -> None:
    from vislib.export import export_onnx  # PyTorch is slow to load, and most builds need none
    from vislib.runs import load_run

    print("Exporting the live models ...", file=sys.stderr)
    for name, run in RUNS.items():
        export_onnx(load_run(run), folder / f"{name}.onnx")
    expose_layers(folder / "mnist-cnn.onnx")


def expose_layers(path: Path) -> None:
    """Make the result of each ReLU an output as well, after the logits."""
    import onnx

    model = onnx.load(path)
    values = {value.name: value for value in model.graph.value_info}
    activations = [node for node in model.graph.node if node.op_type == "Relu"]
    model.graph.output.extend(values[node.output[0]] for node in activations)
    onnx.save(model, path)
