"""Making training data."""

from typing import TYPE_CHECKING

from crossgate._errors import CrossgateError
from crossgate._files import PathLike, user_path
from crossgate._validation import Many, checked
from crossgate.context import Store
from crossgate.generating.settings import CONFIDENCE, DOUBT, PER_SKILL, TEST_SHARE, Settings
from crossgate.generating.wordings import wordings
from crossgate.pipeline.batch.settings import AnswerSettings, open_answerer
from crossgate.remote.user_files import UserFiles

if TYPE_CHECKING:
    from crossgate.generating.dataset import Summary


@checked
def generate(
    *scenes: str,
    out: PathLike,
    confidence: float = CONFIDENCE,
    doubt: float = DOUBT,
    per_skill: int = PER_SKILL,
    only: str | Many[str] | None = None,
    test_share: float = TEST_SHARE,
    frames: int | None = None,
    worked: bool = False,
    seed: int = 0,
    gate: PathLike | None = None,
    store: PathLike | None = None,
) -> "Summary":
    """Write questions and answers on stored scenes, by default all, to the folder `out`.

    A row is kept if the gate would inject its answer, with a confidence above `confidence`.
    `doubt` is the most that there may be about an object that a question names. A scene gives up to
    `per_skill` rows for each skill, or for those in `only`. `frames` is the most that a row lists.
    With `worked`, a chat's reply is the worked solution. A scene that cannot be read is left out,
    and named in the result's `failures`.
    """
    from crossgate.generating.dataset import write_dataset

    named = only.split(",") if isinstance(only, str) else only or wordings()
    skills = tuple(sorted({name.strip().lower() for name in named}))
    settings = Settings(
        only=skills,
        confidence=confidence,
        doubt=doubt,
        per_skill=per_skill,
        test_share=test_share,
        frames=frames,
        worked=worked,
        seed=seed,
    )
    source, folder = Store(store), user_path(out).resolve()
    for scene in scenes:
        if scene not in source:
            raise source.unknown(scene)
    if not (names := list(set(scenes)) or source.scenes()):
        raise CrossgateError(f"The store {source.root} has no scenes. Build or import some first.")
    with UserFiles() as files:
        asked = AnswerSettings.asked({"vlm": "none", "gate": gate and files.read(gate)})
        with open_answerer(asked, source) as answerer:
            return write_dataset(names, source, answerer, settings, folder)
