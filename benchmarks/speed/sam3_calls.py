"""SAM3's model calls and kept memory for a two-minute video, with and without our savings."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from unittest import mock

from benchmarks.library.files import Setup
from crossgate._models import fetch_checkpoint
from crossgate.perception.interfaces import Frame
from crossgate.perception.masks import sam3, sam3_memory
from crossgate.vocabulary.names import USUAL_LABELS
from tests.scripted_sam3 import Script, storages, walk_through
from tests.tiny_models import save_sam3


@contextmanager
def without_savings() -> Iterator[None]:
    with (
        mock.patch.object(sam3, "searching_only_for_tracked", lambda *_: nullcontext()),
        mock.patch.object(sam3, "tracking_each_once", lambda *_: nullcontext()),
        mock.patch.multiple(sam3_memory, _unpin=lambda *_: None, _LOST_AFTER=10**6),
    ):
        yield


def track(name: str, frames: int, objects: int, *, saving: bool) -> str:
    script, held = Script(walk_through(USUAL_LABELS, objects, frames, stay=12)), []

    def watched() -> Iterator[Frame]:
        for frame in script.frames(frames, key_every=8):
            yield frame
            held.append(sum(storages(script.session.output_dict_per_obj).values()))

    with ExitStack() as patches:
        patches.enter_context(script.playing(sam3._load(fetch_checkpoint(name))[1]))
        patches.enter_context(nullcontext() if saving else without_savings())
        masks = sum(len(one.masks) for one in sam3.Sam3(name).segment(watched(), USUAL_LABELS))
    title = "With" if saving else "Without"
    return f"{title} the savings: {dict(script.calls)}, {masks} masks, {max(held) / 2**20:.1f} MiB"


def run(setup: Setup) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for saving in (True, False):
            print(track(str(save_sam3(Path(folder))), frames=360, objects=60, saving=saving))
