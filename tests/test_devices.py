"""A GPU's failures are simulated here, with the errors that torch raises for them."""

import pytest
import torch

import crossgate
from crossgate import VlmSettings, _models
from crossgate._errors import OutOfGpuMemoryError, SetupError
from crossgate.context import Store
from crossgate.perception.geometry import da3
from crossgate.pipeline.build.building import may_pass
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.pipeline.maintenance.doctor import examine
from tests.support import cli

FULL = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB."),
    RuntimeError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
]
NO_KERNELS = RuntimeError("CUDA error: no kernel image is available for execution on the device")


def raising(error):
    def fail(*given, **named):
        raise error

    return fail


@pytest.mark.parametrize("error", FULL)
def test_a_gpu_that_is_full_at_load_is_no_download_problem_and_may_pass(error):
    with pytest.raises(OutOfGpuMemoryError, match="GPU memory") as raised, _models.loading("SAM3"):
        raise error
    assert may_pass(raised.value) and not isinstance(raised.value, SetupError)


def test_a_build_goes_on_once_the_gpu_has_room_for_the_model(capture, sam3_folder, monkeypatch):
    move = torch.nn.Module.to

    def full_once(*given, **named):
        monkeypatch.setattr(torch.nn.Module, "to", move)
        raise FULL[0]

    monkeypatch.setattr(torch.nn.Module, "to", full_once)
    from crossgate.perception.masks import sam3

    sam3._load.cache_clear()
    crossgate.build(capture, frames=2, segmenter=f"sam3:{sam3_folder}", labels="sofa")
    assert torch.nn.Module.to is move and crossgate.load("room").contract.searched == ("sofa",)


def test_frames_that_do_not_fit_on_the_gpu_make_da3_take_fewer(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "to", raising(FULL[0]))
    with pytest.raises(OutOfGpuMemoryError):
        da3._run(None, torch.zeros(2, 3, 14, 14))


def test_doctor_fails_a_card_that_torch_has_no_kernels_for(monkeypatch):
    monkeypatch.setattr(torch, "ones", raising(NO_KERNELS))
    findings = examine(BuildSettings(), VlmSettings("none"), Store())
    found = next(one for one in findings if one.topic == "device")
    assert found.status == "problem" and "--device" in found.text


def test_the_cpu_can_be_chosen_beside_a_gpu(monkeypatch):
    from crossgate._devices import device, precision

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for asked, chosen in (("", "cuda"), ("CUDA:1", "cuda:1"), ("cpu", "cpu")):
        monkeypatch.setenv("CROSSGATE_DEVICE", asked)
        assert device() == chosen
    assert precision() is torch.float32
    monkeypatch.setenv("CROSSGATE_DEVICE", "cuda:2")
    with pytest.raises(SetupError, match="sees 2 GPU"):
        device()


def test_an_unknown_device_is_refused_before_any_work(room_capture):
    done = cli("build", room_capture, "--device", "tpu")
    assert done.returncode == 1 and "auto, cpu, cuda or cuda:N" in done.stderr
