import shutil
import socket

import pytest

import crossgate
from crossgate import CrossgateError, VlmSettings
from crossgate.answering.analysis import sandbox
from tests.answering.scripted import script
from tests.support import scene, thing

FLAT = scene(
    thing("bed", (0, 0, 0.3), (2, 1.5, 0.6)),
    thing("tv", (0, 5, 1), (1, 0.1, 0.7)),
    thing("lamp", (-2, 3, 0.8), (0.3, 0.3, 1.6)),
)
TALLER = "How much taller is the lamp than the bed, in centimetres?"
CONSTRAINT = {"quantity": "other", "objects": ["lamp", "bed"], "unit": "cm"}
GOOD = 'answer = Amount(objects["lamp"][0].size[2] - objects["bed"][0].size[2], Unit.METRE)'
ASIDE = "From the bed, facing the tv, how far off to the side is the lamp, in metres?"
FACING = {"quantity": "other", "objects": ["lamp"], "unit": "m"}
FACING |= {"frame": "facing", "anchor": "bed", "toward": "tv"}
SIDEWAYS = 'answer = Amount(abs(objects["lamp"][0].center[1]), Unit.METRE)'

sandboxed = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


def ask(vllm, question=TALLER, solver=True, **options):
    return crossgate.ask(FLAT, question, vlm=VlmSettings(vllm.url, solver=solver), **options)


def test_by_default_no_code_is_asked_for(vllm):
    prompts = script(vllm, CONSTRAINT)
    assert "the solver is off" in ask(vllm, solver=False).reason and len(prompts) == 1


def test_without_a_sandbox_it_refuses(vllm, monkeypatch):
    sandbox.check_sandbox.cache_clear()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CrossgateError, match=r"bubblewrap is not installed|libseccomp"):
        ask(vllm)
    assert not vllm.structured


@sandboxed
def test_code_is_run_and_gated_with_only_the_manual_that_it_needs(vllm):
    prompts = script(vllm, CONSTRAINT, {"code": GOOD})
    row = ask(vllm)
    assert (row.route, row.prediction, row.unit) == ("evidence", "100", "cm")
    assert row.confidence == pytest.approx((7 / 8) ** 2, abs=1e-3)
    assert "surface_distance(" in prompts[1]
    assert not any(name in prompts[1] for name in ("classify_sector", "path_integral", "Pose"))


@sandboxed
def test_an_answer_that_rests_on_the_worlds_axes_does_not_pass_the_gate(vllm):
    script(vllm, {**CONSTRAINT, "unit": "m"}, {"code": SIDEWAYS})
    row = ask(vllm, "How far to the side of the bed is the lamp?")
    assert (row.route, row.skill_answer) == ("video", "3.00")


@sandboxed
@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ({"code": SIDEWAYS, "frame": "camera"}, "Extra inputs"),
        ({"code": "from crossgate.operators import build_ego_basis as b"}, "frame is fixed"),
        ({"code": "frame = 'camera'"}, "frame is fixed"),
        ({"code": "answer = Amount(2, Unit.METRE)"}, "measures nothing"),
        ({"code": "answer = objects['lamp'][0].center[1]"}, "must be an Amount"),
        ({"code": "answer = ("}, "not Python"),
    ],
)
def test_a_change_of_frame_or_a_fault_is_sent_back(vllm, reply, complaint):
    prompts = script(vllm, FACING, reply, {"code": SIDEWAYS})
    assert ask(vllm, ASIDE).prediction == "2.00"
    assert complaint in prompts[2].rpartition("It failed")[2] and "classify_sector" in prompts[1]


@sandboxed
def test_endless_code_ends_after_three_tries(vllm, monkeypatch):
    sandbox.check_sandbox()
    monkeypatch.setattr(sandbox, "SECONDS", 2)
    prompts = script(vllm, CONSTRAINT, *[{"code": "while True: pass"}] * 4)
    row = ask(vllm)
    assert (row.route, len(prompts)) == ("video", 4) and "ran for over 2 s" in row.reason


@sandboxed
def test_code_reaches_no_file_socket_or_key_and_keeps_to_its_caps(vllm, tmp_path, monkeypatch):
    (secret := tmp_path / "secret.txt").write_text("swordfish")
    monkeypatch.setenv("OWN_KEY", "swordfish")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        attempts = {
            f"answer = open({str(secret)!r}).read()": "FileNotFoundError",
            "open('/written', 'w')": "Read-only",
            f"import socket; socket.create_connection({listener.getsockname()})": "not permitted",
            "import os; answer = os.environ['OWN_KEY']": "KeyError",
            "import os; os.fork()": "not permitted",
            "hoard = bytearray(3 * 2**30)": "MemoryError",
        }
        for code, complaint in attempts.items():
            prompts = script(vllm, CONSTRAINT, {"code": code}, {"code": GOOD})
            assert ask(vllm).prediction == "100"
            assert complaint in prompts[2].rpartition("It failed")[2]
            assert "swordfish" not in prompts[2]
        with pytest.raises(BlockingIOError):
            listener.accept()
