"""The choice of device and precision, with PyTorch's answers about the hardware made up."""

import pytest
import torch

from vislib import VislibError, devices
from vislib.devices import best_device, fast_precision

TODAYS_BUILD = "sm_75 sm_80 sm_86 sm_90a sm_100 sm_120"


@pytest.fixture
def gpu(monkeypatch):
    def install(capability, build=TODAYS_BUILD):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", build.split)

    monkeypatch.delenv("VISLIB_DEVICE", raising=False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    devices._cuda_is_usable.cache_clear()
    yield install
    devices._cuda_is_usable.cache_clear()


@pytest.mark.parametrize(
    ("capability", "build", "expected"),
    [
        ((7, 0), TODAYS_BUILD, "cpu"),
        ((6, 1), TODAYS_BUILD, "cpu"),
        ((13, 0), TODAYS_BUILD, "cpu"),
        ((7, 5), TODAYS_BUILD, "cuda"),
        ((8, 9), TODAYS_BUILD, "cuda"),
        ((12, 1), TODAYS_BUILD, "cuda"),
        ((13, 0), "sm_75 compute_120", "cuda"),
        ((9, 4), "gfx90a gfx942", "cuda"),
    ],
)
def test_a_gpu_that_pytorch_was_not_built_for_gives_one_line_and_the_cpu(
    gpu, capsys, capability, build, expected
):
    gpu(capability, build)
    assert best_device().type == best_device().type == expected
    assert len(capsys.readouterr().err.splitlines()) == (expected == "cpu")


def test_the_variable_overrules_the_choice(gpu, monkeypatch):
    gpu((8, 0))
    for value, expected in [("cpu", "cpu"), (" CPU ", "cpu"), ("cuda", "cuda"), ("", "cuda")]:
        monkeypatch.setenv("VISLIB_DEVICE", value)
        assert best_device().type == expected


@pytest.mark.parametrize(
    ("value", "message"), [("gpu", "cpu, cuda or mps"), ("cuda", "finds none"), ("mps", "none")]
)
def test_a_device_that_is_not_there_is_refused(gpu, monkeypatch, value, message):
    gpu(None)
    monkeypatch.setenv("VISLIB_DEVICE", value)
    with pytest.raises(VislibError, match=message):
        best_device()


@pytest.mark.parametrize(
    ("capability", "expected"),
    [((6, 1), torch.float32), ((7, 5), torch.float16), ((8, 0), torch.bfloat16)],
)
def test_precision_follows_the_gpu(gpu, capability, expected):
    gpu(capability)
    assert fast_precision(torch.device("cuda")) == expected


@pytest.mark.parametrize(
    ("in_use", "has", "expected"),
    [
        ("AVX512", {"avx512_bf16": True}, torch.bfloat16),
        ("AVX512", {"avx512_bf16": False}, torch.float32),
        ("AVX2", {"avx512_bf16": True}, torch.float32),  # held back by ATEN_CPU_CAPABILITY
        ("DEFAULT", {"neon": True, "bf16": True}, torch.float32),
    ],
)
def test_precision_follows_the_processor(monkeypatch, in_use, has, expected):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: in_use)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: has)
    assert fast_precision(torch.device("cpu")) == expected
    assert fast_precision(torch.device("mps")) == torch.float32
