"""Write a run as an ONNX file, which runs without PyTorch and without vislib."""

import copy
import json
import logging
import warnings
from dataclasses import asdict

import numpy as np
import torch

from vislib.errors import VislibError
from vislib.files import PathLike, from_home, refuse_existing, write_whole
from vislib.runs import Run

try:
    import onnx
    import onnxruntime
except ModuleNotFoundError as error:
    raise VislibError(
        "export needs Python 3.14 or 3.13, with onnx, onnxscript and onnxruntime, "
        "since onnxruntime has no build for 3.15"
    ) from error

STEPS = (
    "Turn the photo upright and into RGB (grey if there is one mean). If `padded`, centre it on a "
    "square of grey 128. Otherwise take all of it if `whole`, or else the central square, whose "
    "side is `crop` times the shorter one. Resize that to a square of `size` by `interpolation`. "
    "Divide by 255, subtract `mean` and divide by `std`. Pass float32 of shape (pictures, "
    "channels, size, size). The logits are in the order of `classes`."
)


def trace(model: torch.nn.Module, example: torch.Tensor) -> onnx.ModelProto:
    """The model's operations, for a batch of any size."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # PyTorch's, to itself
        program = torch.onnx.export(
            model, (example,), input_names=["pictures"], output_names=["logits"],
            dynamic_shapes=({0: torch.export.Dim("batch", max=65535)},), dynamo=True, verbose=False,
        )  # fmt: skip
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # stack traces, which would give away this computer's paths
    return graph


def export_onnx(run: Run, path: PathLike) -> None:
    """Write one file, after checking that ONNX Runtime gets PyTorch's answers from it."""
    path = from_home(path)
    if path.suffix.lower() != ".onnx":
        raise VislibError(f"{path}: the name must end in .onnx")
    refuse_existing(path)
    model = copy.deepcopy(run.predictor()).cpu().to(memory_format=torch.contiguous_format).eval()
    steps, inputs = run.preprocessing, run.preprocessing.sample(5)

    try:
        graph = trace(model, inputs[:2])
    except torch.onnx.OnnxExporterError as error:
        raise VislibError(
            f"{path} was not written: PyTorch {torch.__version__} cannot express this model in ONNX"
        ) from error
    notes = {"classes": run.classes, "preprocessing": asdict(steps)}
    onnx.helper.set_model_props(graph, {name: json.dumps(value) for name, value in notes.items()})
    graph.doc_string = STEPS
    content = graph.SerializeToString()

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    [logits] = session.run(None, {"pictures": inputs[2:].numpy()})
    with torch.no_grad():
        expected = model(inputs[2:]).numpy()
    if not np.allclose(logits, expected, atol=1e-3 * max(1, np.abs(expected).max())):
        raise VislibError(f"{path} was not written: ONNX Runtime disagrees with PyTorch")
    write_whole(path, content)
