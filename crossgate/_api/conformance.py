"""Trying a plug-in through the real pipeline."""

import tempfile
from pathlib import Path
from typing import Any

from crossgate._api.asking import ask
from crossgate._errors import PluginError
from crossgate._files import PathLike, user_path
from crossgate.answering.rows import Trace
from crossgate.context import Store
from crossgate.perception.conforming import conform_frame
from crossgate.perception.readers import READERS, open_input, reader_of
from crossgate.pipeline.build.request import BuildRequest
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.skills.skill import Skill


def check_plugin(plugin: Any, example: PathLike | None = None) -> None:
    """Run a plug-in object on a small rendered room. Raises `CrossgateError` if it misbehaves.

    `example` is an input for a reader, or for a skill a question about the room's sofa, tv,
    table, cabinet, refrigerator or chairs. It says nothing of how good the results are.
    """
    from crossgate.pipeline.build.building import build_scene
    from crossgate.simulation import living_room, write_capture

    if example is None and (isinstance(plugin, Skill) or hasattr(plugin, "recognises")):
        raise PluginError("A reader or a skill can be checked only with an example.")
    if hasattr(plugin, "recognises"):
        path, name = user_path(example or ""), READERS.name_of(plugin)
        if not (reader := reader_of(path, name)):
            raise PluginError(f"The reader does not recognise {path}.")
        with reader.blamed():
            (source := open_input(path, name)).check()
            if not sum(conform_frame(frame).is_key for frame in source.frames(8)):
                raise ValueError("it gave no key frame")
            source.digest()
        return
    methods = {"estimate": "geometry", "segment": "segmenter"}
    parts = {option: plugin for method, option in methods.items() if hasattr(plugin, method)}
    if not (parts or isinstance(plugin, Skill) or hasattr(plugin, "reply")):
        raise PluginError("A plug-in is a Skill, or has estimate, segment, recognises or reply.")
    settings = BuildSettings.asked({"frames": 8, "profile": "cpu", **parts})
    with tempfile.TemporaryDirectory(prefix="crossgate-") as folder:
        path, store = Path(folder) / "room", Store(Path(folder) / "store")
        write_capture(living_room(), path, frames=8, width=160)
        request = BuildRequest(path, "room", store.root, settings)
        if failure := build_scene(request, lambda scene, name, work: work()).failure:
            raise PluginError(failure)
        if isinstance(plugin, Skill):
            row = ask("room", str(example), skills=[plugin], store=store.root)
            read = Trace.of(row).constraint
            if not (row.skill_answer and read and read.objective.quantity == plugin.name):
                raise PluginError(f"The skill did not answer the example. {row.reason}")
        elif not parts:
            ask("room", "What is this?", vlm=plugin, store=store.root)
