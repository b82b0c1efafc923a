"""A store for a process that lives long: its contexts stay in memory, and are never out of date."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from cachetools import LRUCache

from crossgate.context import Context, Store
from crossgate.correcting import corrected
from crossgate.pipeline.batch.finding import Found, find
from crossgate.pipeline.maintenance.quality import SceneQuality, quality_of, worst_first
from crossgate.pipeline.maintenance.upkeep import stored_scenes

MEGABYTES = 512

# What questions leave with a context (its layout, search trees and plans) is allowed for here.
_TIMES_ITS_POINTS, _BYTES_A_ROW, _BYTES_A_SCENE = 4, 10_000, 500_000
# New names keep adding to that, so a context is read afresh after this many uses.
_USES = 1000


@dataclass
class Warm:
    context: Context
    built_as: str
    """Its key before corrections."""
    stamp: Hashable
    uses: int = 0
    turn: Lock = field(default_factory=Lock)


class WarmStore:
    def __init__(self, store: Store, megabytes: int = MEGABYTES) -> None:
        self.store = store
        self._warm = LRUCache[str, Warm](megabytes * 10**6, _bytes_of)
        self._qualities: dict[str, tuple[Hashable, SceneQuality]] = {}
        self._changing = Lock()

    @contextmanager
    def using(self, scene: str) -> Iterator[Warm]:
        """Threads take turns at a context, as they share the shapes that are derived from it."""
        if scene not in self.store:
            raise self.store.unknown(scene)
        # Taken first, so that a change during the reading is seen next time.
        stamp = self._stamp(scene)
        with self._changing:
            warm = self._warm.get(scene)
        if warm is None or warm.stamp != stamp or warm.uses >= _USES:
            built = self.store.load(scene)
            warm = Warm(corrected(built, self.store), built.provenance.key, stamp)
            # One that is larger than the whole allowance is used and not kept.
            with self._changing, suppress(ValueError):
                self._warm.pop(scene, None)
                self._warm[scene] = warm
        with warm.turn:
            warm.uses += 1
            yield warm

    def scenes(self) -> list[str]:
        """A store that no build has made yet is empty."""
        return stored_scenes(self.store) if self.store.root.exists() else []

    def qualities(self) -> list[SceneQuality]:
        known, stamps = self._qualities, {scene: self._stamp(scene) for scene in self.scenes()}
        self._qualities = now = {
            scene: known[scene]
            if scene in known and known[scene][0] == stamp
            else (stamp, quality_of(scene, self.store))
            for scene, stamp in stamps.items()
        }
        return worst_first(row for _, row in now.values())

    def find(self, phrase: str) -> Found:
        """It reads each scene itself, so that it does not push out those in use."""
        return find(phrase, self.scenes(), self.store)

    def _stamp(self, scene: str) -> Hashable:
        """A store never changes a file in place, so each change makes a new one."""
        tables = self.store.tables(scene)
        files = tables, self.store.corrections_path(scene), self.store.verdicts_path(scene)
        return tables.name, *map(_identity, files)


def _identity(file: Path) -> Hashable:
    with suppress(OSError):
        state = file.stat()
        return state.st_ino, state.st_mtime_ns, state.st_size
    return None


def _bytes_of(warm: Warm) -> int:
    context = warm.context
    points = context.cloud.nbytes + sum(one.points.nbytes for one in context.instances)
    rows = len(context.instances) + len(context.sightings)
    rows += (len(context.observations) + len(context.trajectory)) // 10
    return _TIMES_ITS_POINTS * points + _BYTES_A_ROW * rows + _BYTES_A_SCENE
