"""An input to be built, and the receipt by which a rerun knows it without reading it."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate.context import FORMAT_VERSION, Context, Store
from crossgate.context.checksums import damaged_file
from crossgate.context.locks import last_crash
from crossgate.flows.settings import BuildSettings, parse_settings
from crossgate.perception.layouts import capture_layout
from crossgate.perception.versions import STAGE_VERSIONS

_CAPTURE_DEPTH = 3


@dataclass(frozen=True)
class Order:
    """Only paths and plain settings, so that any process can carry it out."""

    path: Path
    scene: str
    store: Path
    settings: BuildSettings
    replace: bool = False
    wanted: frozenset[str] = frozenset()
    """Names from questions, searched for too where the segmenter can."""
    amends: bool = False
    """Whether it mends or adds to a stored scene, with that scene's own settings."""

    def last_crash(self) -> float:
        return last_crash(self.store, self.scene)


class Stamp(NamedTuple):
    key: str
    changed: float
    """When the input last changed, in seconds since the epoch."""


def stamp_of(path: Path) -> Stamp:
    """A copy can set a file's time of writing back, but not the time of its last change."""
    try:
        stats = sorted(_stats(str(path), _CAPTURE_DEPTH if capture_layout(path) else 1))
    except FileNotFoundError as error:
        raise CrossgateError(f"{error.filename} does not exist.") from error
    except OSError as error:
        raise CrossgateError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return Stamp(key_of(stats), max(changed for *_, changed in stats) / 1e9)


def _stats(path: str, depth: int) -> Iterator[tuple[str, int, int, int]]:
    stat = os.stat(path)  # noqa: PTH116
    yield path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    if depth and os.path.isdir(path):  # noqa: PTH112
        with os.scandir(path) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                # What vanishes meanwhile has changed its folder's stamp.
                with suppress(FileNotFoundError):
                    yield from _stats(entry.path, depth - 1 if entry.is_dir() else 0)


def is_arriving(stamp: Stamp, settle: float) -> bool:
    return settle > 0 and time.time() - stamp.changed < settle


def request_key(settings: BuildSettings) -> str:
    return key_of(FORMAT_VERSION, STAGE_VERSIONS, vars(settings))


@dataclass(frozen=True)
class Receipt:
    path: str
    stamp: str
    digest: str
    requests: list[str]
    """The settings, as users asked for them, that the context satisfies."""
    key: str
    made_with: dict[str, str]
    """The settings of the context's provenance, which damage to the context would lose."""

    @classmethod
    def of(cls, store: Store, scene: str) -> "Receipt | None":
        with suppress(OSError, TypeError, ValueError):
            return cls(**json.loads(store.receipt_path(scene).read_bytes()))
        return None

    @property
    def settings(self) -> BuildSettings:
        return parse_settings(self.made_with["options"])


def write_receipt(order: Order, stamp: Stamp, context: Context) -> None:
    store, made = Store(order.store), context.provenance
    old = Receipt.of(store, order.scene)
    home = old.path if old else made.input_path
    # A copy does not take the place of an original that is still there.
    if made.input_path != str(order.path.resolve()) and is_elsewhere(home, order.path):
        return
    kept = old.requests if old and (order.amends or old.key == made.key) else []
    asked = map(request_key, (order.settings, replace(order.settings, profile="auto")))
    requests = sorted({*kept, *asked})
    receipt = Receipt(
        str(order.path), stamp.key, made.input_digest, requests, made.key, dict(made.settings)
    )
    if receipt != old:
        with store.writing(store.receipt_path(order.scene), order.scene) as draft:
            draft.write_text(json.dumps(asdict(receipt)))


def is_elsewhere(home: str, path: Path) -> bool:
    return Path(home).exists() and Path(home).resolve() != path.resolve()


def is_unchanged(order: Order, stamp: Stamp, models_of: Callable[[str], tuple[str, str]]) -> bool:
    """`models_of` gives the geometry and segmenter that stored options would mean today."""
    store = Store(order.store)
    receipt = Receipt.of(store, order.scene)
    if order.amends or not receipt or receipt.stamp != stamp.key:
        return False
    made_with = receipt.made_with
    if request_key(order.settings) not in receipt.requests or not (
        order.settings.is_auto
        or models_of(made_with["options"]) == (made_with["geometry"], made_with["segmenter"])
    ):
        return False
    tables = store.tables(order.scene) if order.scene in store else None
    return bool(
        tables
        and tables.name == receipt.key
        and not order.last_crash()
        and not damaged_file(tables)
        and not any(store.damaged_stages(made_with, thorough=False))
    )


def repair_order(store: Store, scene: str) -> Order | None:
    """None if the scene was imported, or its input is gone."""
    receipt = Receipt.of(store, scene)
    if receipt is None or not Path(receipt.path).exists():
        return None
    return Order(Path(receipt.path), scene, store.root, receipt.settings, amends=True)
