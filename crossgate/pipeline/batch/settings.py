"""What `ask` and `answer` are told, and the answerer that this makes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from crossgate._errors import CrossgateError
from crossgate._files import user_path
from crossgate.answering import Answerer, Mode, Question
from crossgate.answering.analysis import Analyst
from crossgate.answering.prompt import DEFAULT_TEMPLATE, read_template
from crossgate.context import Store
from crossgate.gating import default_gate, read_gate
from crossgate.pipeline.build.settings import BuildSettings
from crossgate.remote.user_files import UserFiles
from crossgate.skills.catalog import SKILLS, skills_with
from crossgate.vlm import VlmSettings, open_vlm

_READ = ("fallback_answers", "gate")


@dataclass(frozen=True)
class AnswerSettings:
    """The options of `crossgate answer`."""

    vlm: VlmSettings = field(default_factory=lambda: VlmSettings("none"))
    profile: str = "auto"
    mode: str = "skills"
    gate: str | None = None
    skills: tuple[str, ...] = ()
    videos: str | None = None
    fallback_answers: str | None = None
    frames: int | None = None
    prompt: str | None = None

    @classmethod
    def asked(cls, options: Mapping[str, Any]) -> Self:
        """From those of a user's options that are its fields."""
        given = {
            one.name: options[one.name] for one in fields(cls) if options.get(one.name) is not None
        }
        for name in given.keys() & {"gate", "videos", "fallback_answers", "prompt"}:
            given[name] = str(user_path(given[name])) if given[name] else None
        given["vlm"] = VlmSettings.of(options["vlm"])
        given["profile"] = BuildSettings(
            given.get("frames", 1), None, given.get("profile", "auto")
        ).profile
        given["skills"] = tuple(SKILLS.name_of(one, unique=True) for one in given.get("skills", ()))
        return cls(**given)


def local_files(
    options: Mapping[str, Any], files: UserFiles, questions: Path, store: Store
) -> dict[str, Path]:
    """By option, those that a batch reads besides its questions."""
    local = {name: files.read(options[name]) for name in _READ if options.get(name)}
    if options.get("videos"):
        local["videos"] = files.read_videos(options["videos"], questions, store)
    return local


@contextmanager
def open_answerer(
    settings: AnswerSettings, store: Store, questions: Sequence[Question] = ()
) -> Iterator[Answerer]:
    """What is quick to check comes before the VLM, which may take minutes to load."""
    mode, skills, vlm = Mode.named(settings.mode), skills_with(settings.skills), settings.vlm
    gate = read_gate(user_path(settings.gate), skills) if settings.gate else default_gate()
    needed = [
        "question",
        "options",
        *["evidence"] * mode.gives_evidence,
        *["context"] * mode.gives_context,
    ]
    template = (
        read_template(user_path(settings.prompt), needed) if settings.prompt else DEFAULT_TEMPLATE
    )
    recorded = {}
    if settings.fallback_answers:
        from crossgate.answering.reading import read_fallback_answers

        recorded = read_fallback_answers(user_path(settings.fallback_answers), questions)
    with open_vlm(vlm) as model:
        analyst, gate = None, gate.against(str(model.identity["model"]) if model else vlm.model)
        # A file of requests has one round, and formalising takes another before it.
        if model and vlm.formalise and not model.is_offline and mode.gives_evidence:
            analyst = Analyst(model, store.root, skills, solver=vlm.solver)
        if vlm.solver:
            from crossgate.answering.analysis.sandbox import check_sandbox

            if analyst is None:
                raise CrossgateError("--solver needs a local or served --vlm that formalises.")
            check_sandbox()
        checks = bool(model and vlm.check and not model.is_offline and mode.gives_evidence)
        how = mode, gate, skills, analyst, template, checks, vlm.decides
        yield Answerer(store.root, model, recorded, vlm.skip_above, *how)
