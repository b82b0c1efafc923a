"""A store's scenes as one folder of training data, which appears whole or not at all."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from crossgate._errors import CrossgateError, DamagedContextError
from crossgate._files import output, sha256_of
from crossgate._progress import log, track
from crossgate._version import version
from crossgate.answering import Answerer
from crossgate.context import Store
from crossgate.correcting import load_corrected
from crossgate.generating.examples import Examiner, Example
from crossgate.generating.formats import SplitWriter
from crossgate.generating.settings import Settings
from crossgate.generating.trainers import settings_files

_RECORD = "generated.json"
_NOT_PULLED = "It was pulled without its frames. Pull it again with --stages frames."


@dataclass
class Summary:
    """What `generate` wrote."""

    rows: Counter[str] = field(default_factory=Counter)
    """By split."""
    scenes: Counter[str] = field(default_factory=Counter)
    """Those that gave rows, by split."""
    tried: Counter[str] = field(default_factory=Counter)
    """The questions that were asked, by skill."""
    passed: Counter[str] = field(default_factory=Counter)
    """Those whose answers could be trusted."""
    kept: Counter[str] = field(default_factory=Counter)
    """Those that were left after balancing."""
    without_frames: int = 0
    """How many of the rows have none."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why a scene was left out, by its name."""


def write_dataset(
    scenes: Sequence[str], store: Store, answerer: Answerer, settings: Settings, out: Path
) -> Summary:
    _check_replaceable(out)
    summary, writers = Summary(), {}
    # A trainer takes the type of `images` from the first rows, so built scenes come first.
    scenes = sorted(scenes, key=lambda name: (not store.manifest_path(name).is_file(), name))
    with output(out) as draft:
        draft.mkdir()
        with ExitStack() as files:
            for scene in track(scenes, "Generating questions", len(scenes)):
                if examples := _examples(scene, store, answerer, settings, summary):
                    if (split := settings.split_of(scene)) not in writers:
                        writers[split] = SplitWriter(draft, split, files, worked=settings.worked)
                    writers[split].write(examples)
                    summary.rows[split] += len(examples)
                    summary.scenes[split] += 1
        if not writers:
            advice = "Lower --confidence, raise --doubt, or check a scene with `crossgate show`."
            why = next(iter(summary.failures.values()), advice)
            raise CrossgateError(f"No question had an answer that can be trusted. {why}")
        for name, text in settings_files(out, writers).items():
            (draft / name).write_text(text, encoding="utf-8")
        written = {file.name: sha256_of(file) for file in sorted(draft.iterdir())}
        record = {"version": version(), "settings": asdict(settings), **vars(summary)}
        (draft / _RECORD).write_text(json.dumps(record | {"files": written}, indent=2) + "\n")
        _check_replaceable(out)
        if out.exists():
            # One folder cannot replace another, so the old one goes with the scratch.
            out.rename(draft.with_name("replaced"))
    return summary


def _examples(
    scene: str, store: Store, answerer: Answerer, settings: Settings, summary: Summary
) -> list[Example]:
    """One damaged scene does not cost the rest."""
    try:
        examiner = Examiner(load_corrected(scene, store), answerer, settings)
    except CrossgateError as error:
        file = error.file if isinstance(error, DamagedContextError) else store.root
        is_a_frame = file.is_relative_to(store.root / "stages")
        why = _NOT_PULLED if is_a_frame and store.came_without_frames(scene) else str(error)
        log.warning("%s is left out. %s", scene, why)
        summary.failures[scene] = why
        return []
    examples = list(examiner.examples())
    summary.tried += examiner.tried
    summary.passed += examiner.passed
    summary.kept.update(one.question_type for one in examples)
    summary.without_frames += sum(not one.frames for one in examples)
    return examples


def _check_replaceable(out: Path) -> None:
    if out.is_file():
        raise CrossgateError(f"{out} is a file. Name a folder for the training set.")
    written = _checksums_on_record(out)
    for path in sorted(out.glob("*")):
        is_own = path.name in written and path.is_file() and sha256_of(path) == written[path.name]
        if not (is_own or (written and path.name == _RECORD)):
            raise CrossgateError(
                f"{path} would be lost, and `generate` did not write it as it is now, or has no "
                "record that it did. Move it away, or name a new folder."
            )


def _checksums_on_record(out: Path) -> dict[str, str]:
    with suppress(OSError, LookupError, TypeError, ValueError):
        return dict(json.loads((out / _RECORD).read_bytes())["files"])
    return {}
