"""Running a model's code in bubblewrap, with no network, none of the user's files, and caps."""

import errno
import pickle
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from pathlib import Path
from typing import IO

import numpy
import scipy

from crossgate._errors import SetupError

SECONDS, MEMORY_BYTES, OUTPUT_BYTES = 20, 2**31, 2**20

_PACKAGE = Path(__file__).parents[2]
_SYSTEM = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache")
# Caps hold for one process and its own memory, so it may start no other and borrow no more.
_DENIED = "clone clone3 fork vfork unshare socket socketpair pipe pipe2 shmget msgget semget "
_DENIED += "memfd_create memfd_secret mq_open io_uring_setup ptrace bpf keyctl add_key request_key"


class StoppedError(Exception):
    """The code did not end by itself. The message is a clause."""


def _write_filter(file: IO[bytes]) -> None:
    try:
        import pyseccomp
    except (ImportError, OSError, RuntimeError) as error:
        raise SetupError(
            "--solver needs Linux with libseccomp, and will not run without."
        ) from error
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in _DENIED.split():
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, call) != -1:
            rules.add_rule(pyseccomp.ERRNO(errno.EPERM), call)
    rules.export_bpf(file)
    file.seek(0)


def _command(rules: int) -> list[str]:
    if (bwrap := shutil.which("bwrap")) is None:
        raise SetupError(
            "--solver runs a model's code only in a sandbox, and bubblewrap is not installed. "
            "On Debian or Ubuntu: apt install bubblewrap"
        )
    python = Path(sys.executable).resolve()
    libraries = sorted({str(Path(module.__path__[0]).parent) for module in (numpy, scipy)})
    own = (python, Path(sys.base_prefix) / "lib", sysconfig.get_path("stdlib"), *libraries)
    return [
        *(bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *(part for path in map(str, (*_SYSTEM, *own)) for part in ("--ro-bind-try", path, path)),
        *("--ro-bind", str(_PACKAGE), "/code/crossgate", "--remount-ro", "/", "--chdir", "/"),
        *("--seccomp", str(rules), str(python), "-I", "-S", "-B"),
        "/code/crossgate/answering/analysis/worker.py",
        *map(str, (SECONDS, MEMORY_BYTES, OUTPUT_BYTES, "/code", *libraries)),
    ]


def run(job: object) -> bytes:
    """What the worker printed. It came from untrusted code, so it must never be unpickled."""
    with tempfile.TemporaryFile() as rules, tempfile.TemporaryFile() as output:
        _write_filter(rules)
        try:
            done = subprocess.run(
                _command(rules.fileno()),
                input=pickle.dumps(job),
                stdout=output,
                stderr=output,
                pass_fds=[rules.fileno()],
                # Without /proc, a Python that was moved cannot find its own library.
                env={"OPENBLAS_NUM_THREADS": "1", "LD_LIBRARY_PATH": f"{sys.base_prefix}/lib"},
                timeout=SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise StoppedError(f"it ran for over {SECONDS} s") from None
        output.seek(0)
        printed = output.read(OUTPUT_BYTES)
    if done.returncode:
        last = printed.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise StoppedError(f"it ended with status {done.returncode} ({last or 'at a limit'})")
    return printed


@cache
def check_sandbox() -> None:
    try:
        run(("answer = 1", [], None, []))
    except StoppedError as error:
        raise SetupError(f"--solver will not run, as its sandbox cannot start: {error}.") from error
