"""python -m benchmarks accuracy|speed|fit [NAME]... [--data DATA]"""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks.library.files import Setup

_GROUPS = ("accuracy", "speed", "fit")
_SMALL_VLM = "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


def names_in(group: str) -> list[str]:
    return [one.name for one in pkgutil.iter_modules([str(Path(__file__).with_name(group))])]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    groups = parser.add_subparsers(dest="group", required=True)
    for group in _GROUPS:
        own = groups.add_parser(group, help=import_module(f"benchmarks.{group}").__doc__)
        own.add_argument("names", nargs="*", help=f"any of {', '.join(names_in(group))}, or all")
        own.add_argument("--data", type=Path, help="the folder that benchmarks/README.md describes")
        own.add_argument("--work", type=Path, default="build/benchmarks", help="what is reused")
        own.add_argument("--vlm", default=_SMALL_VLM)
    given = parser.parse_args()
    if unknown := set(given.names) - set(names_in(given.group)):
        parser.error(f"there is no benchmark {min(unknown)!r}")
    given.work.mkdir(parents=True, exist_ok=True)
    for name in given.names or names_in(given.group):
        print(f"\n## {name}\n", flush=True)
        module = import_module(f"benchmarks.{given.group}.{name}")
        module.run(Setup(given.data, given.work, given.vlm))


if __name__ == "__main__":
    main()
