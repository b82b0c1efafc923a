"""Simulating the scenes of one store into another."""

from collections.abc import Sequence

from crossgate._errors import CrossgateError
from crossgate._progress import track
from crossgate.context import Store
from crossgate.correcting import load_corrected
from crossgate.simulation.filming import Filming
from crossgate.simulation.staging import room_around


def simulate_all(names: Sequence[str], source: Store, out: Store, filming: Filming) -> list[str]:
    if source.root.resolve() == out.root.resolve():
        raise CrossgateError("--out must be another store, as each scene keeps its name.")
    scenes = list(dict.fromkeys(names)) or source.scenes()
    if not scenes:
        raise CrossgateError(f"The store {source.root} holds no scene. Import some boxes first.")
    # Every scene is checked before any is written.
    new = []
    for truth in (load_corrected(scene, source) for scene in scenes):
        room_around(truth)
        if not out.is_current(truth.scene, filming.provenance(truth), replace=False):
            new.append(truth.scene)
    for scene in track(new, "Simulating scenes") if new else ():
        out.save(filming.film(load_corrected(scene, source)))
    return scenes
