"""The record of a batch, kept beside its output. A rerun takes finished rows from it."""

import json
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock, Timeout

from crossgate._errors import CrossgateError
from crossgate._files import force_to_disk, key_of, make_folder, sweep
from crossgate._version import code_digest, dependencies, version
from crossgate.answering import Answer, Answerer, Question
from crossgate.answering.rows import Trace
from crossgate.context import Context, Store
from crossgate.pipeline.batch.context_copies import keep, kept_store
from crossgate.query.constraint import Constraint
from crossgate.skills.evidence import Obstacle, Refusal


class Journal:
    """With no folder it keeps nothing."""

    def __init__(self, answerer: Answerer, folder: Path | None = None) -> None:
        self._answerer, self._folder, self._writing = answerer, folder, Lock()
        self.settings = {
            "crossgate": version(),
            "code": code_digest(),
            "skills": answerer.skills.identity,
            "mode": answerer.mode.value,
            "vlm": answerer.vlm and answerer.vlm.identity,
            "skip_above": answerer.skip_above,
            "vlm_decides": answerer.vlm_decides,
            "formalise": bool(answerer.analyst),
            "solver": bool(answerer.analyst and answerer.analyst.solver),
            "gate": json.loads(answerer.gate.as_json()),
            "prompt": answerer.template,
        }
        self._settings_key = key_of(self.settings)
        self._rows: dict[str, Answer] = {}
        for line in self._read("rows"):
            with suppress(KeyError, TypeError):
                self._rows[line["key"]] = Answer(**line["row"])
        self._scenes = {line.get("asked"): line for line in self._read("scenes")}
        self.record: dict[str, Any] = {}
        self.reused = 0
        if analyst := answerer.analyst:
            for line in self._read("constraints"):
                with suppress(KeyError, TypeError, ValueError):
                    if line["run"] == self._settings_key:
                        analyst.readings[tuple(line["question"])] = _reading_in(line)

    def key(self, question: Question, context: Context) -> str:
        """All that a row depends on."""
        recorded = self._answerer.fallback_answers.get(str(question.id))
        # The context's key covers the images.
        asked = {**vars(question), "images": None, "viewer": repr(question.viewer)}
        film = self._answerer.films.get(context.scene)
        shown = film and film.provenance.key
        return key_of(self._settings_key, context.provenance.key, asked, recorded, shown)

    def finished(self, key: str) -> Answer | None:
        row = self._rows.get(key)
        if row is None or row.has_failed:
            return None
        if self._answerer.analyst and Trace.of(row).cause == Obstacle.VLM_FAILED:
            return None
        # Its frames were damaged, and may have been mended since.
        if row.prompt and not row.vlm_outcome:
            return None
        # A file of requests must be written whole, and one of results may have been added to.
        if row.vlm_outcome and self._answerer.vlm and self._answerer.vlm.is_offline:
            return None
        return row

    def start(self, inputs: Mapping[str, object]) -> None:
        started = datetime.now(UTC).isoformat(timespec="seconds")
        self.record = {"run": self._settings_key, "started": started, **inputs, **self.settings}
        if self._folder:
            self.record["dependencies"] = {"python": platform.python_version(), **dependencies()}
            self._append("runs", self.record)

    def keep_scene(self, asked: str, context: Context, source: Store) -> None:
        """`asked` is what the questions call it."""
        if self._folder is None:
            return
        made, root = context.provenance, self._answerer.store_root
        line = {
            "run": self._settings_key,
            "asked": asked,
            "scene": context.scene,
            "context": made.key,
            "input_digest": made.input_digest,
            "made_with": dict(made.settings),
            "frames": [
                {"image": os.path.relpath(picture.path, root), "time": picture.time}
                for picture in self._answerer.pictures(context)
            ],
        }
        if line != self._scenes.get(asked):
            keep(context, source, kept_store(self._folder), with_frames=bool(line["frames"]))
            self._append("scenes", line)

    def keep_reading(self, question: tuple[str, ...], reading: Constraint | Refusal) -> None:
        line: dict[str, object] = {"run": self._settings_key, "question": question}
        if isinstance(reading, Constraint):
            self._append("constraints", {**line, "constraint": reading.model_dump(mode="json")})
        elif reading.obstacle is not Obstacle.VLM_FAILED:
            self._append(
                "constraints", {**line, "obstacle": reading.obstacle.name, "why": reading.why}
            )

    def keep_rows(self, context_key: str, rows: Mapping[str, Answer]) -> None:
        """By their keys. The file is opened once for all."""
        made = {"run": self._settings_key, "context": context_key}
        new = ((key, row) for key, row in rows.items() if self._rows.get(key) != row)
        self._append("rows", *({"key": key, **made, "row": vars(row)} for key, row in new))

    def _read(self, name: str) -> Iterator[dict[str, Any]]:
        if self._folder is None or not (path := self._folder / f"{name}.jsonl").exists():
            return
        with path.open("rb+") as file:
            whole = 0
            for line in file:
                if line.endswith(b"\n"):
                    whole += len(line)
                    with suppress(ValueError):
                        yield json.loads(line)
            # A kill or a full disk can leave half a line.
            file.truncate(whole)

    def _append(self, name: str, *lines: object) -> None:
        if self._folder is None or not lines:
            return
        path = self._folder / f"{name}.jsonl"
        try:
            with self._writing, path.open("a") as file:
                is_new = not file.tell()
                file.writelines(json.dumps(line) + "\n" for line in lines)
            force_to_disk(path)
            if is_new:
                force_to_disk(self._folder)
        except OSError as error:
            raise CrossgateError(f"Cannot write {path}: {error.strerror}.") from error


def _reading_in(line: dict[str, Any]) -> Constraint | Refusal:
    if "constraint" in line:
        return Constraint.model_validate(line["constraint"])
    return Refusal(Obstacle[line["obstacle"]], line["why"])


def journal_folder(out: Path) -> Path:
    return out.with_name(f"{out.name}.run")


def questions_of_run(out: Path) -> Path | None:
    """The file that the latest run for `out` read, if it is on record and still there."""
    with suppress(OSError, LookupError, TypeError, ValueError):
        run = json.loads((journal_folder(out) / "runs.jsonl").read_text().splitlines()[-1])
        if (path := Path(run["questions"])).exists():
            return path
    return None


@contextmanager
def open_journal(answerer: Answerer, out: Path | None) -> Iterator[Journal]:
    if out is None:
        yield Journal(answerer)
        return
    folder = journal_folder(out)
    try:
        make_folder(folder)
        held = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout as error:
        raise CrossgateError(
            f"Another run is writing {out}. Wait, or name another file."
        ) from error
    except OSError as error:
        raise CrossgateError(f"Cannot write {folder}: {error.strerror}.") from error
    with held:
        sweep(folder)
        yield Journal(answerer, folder)
