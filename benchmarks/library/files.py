"""Where a benchmark's data is, and how it is read."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossgate.context import Context
from crossgate.context.importers import read_contexts

Row = dict[str, Any]


@dataclass(frozen=True)
class Setup:
    given_data: Path | None
    work: Path
    vlm: str

    @property
    def data(self) -> Path:
        if self.given_data is None:
            raise SystemExit("This needs --data, the folder that benchmarks/README.md describes.")
        return self.given_data

    @property
    def store(self) -> Path:
        """That of the real rooms."""
        return self.work / "rooms"


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def write(path: Path, rows: Iterable[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def imported(path: Path) -> dict[str, Context]:
    contexts = read_contexts(path, "vsi-meta" if path.suffix == ".json" else "boxes")
    return {context.scene: context for context in contexts}
