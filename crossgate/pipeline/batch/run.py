"""Answering many questions: measure scene by scene, build what is missing, then ask the VLM."""

from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import islice
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from crossgate._errors import CrossgateError, RecordedError
from crossgate._files import digest_of, user_path
from crossgate._progress import log, track
from crossgate.answering import Answer, Answerer, Call, Mode, Question
from crossgate.answering.analysis.grounding import is_spatial
from crossgate.answering.layouts import question_files
from crossgate.answering.measuring import read_question
from crossgate.answering.reading import read_questions
from crossgate.answering.rows import nothing_answered
from crossgate.answering.writing import check_distinct, check_output, write_answers
from crossgate.context import Context, Store
from crossgate.correcting import load_corrected
from crossgate.pipeline.batch.breaker import Breaker
from crossgate.pipeline.batch.context_copies import load_kept
from crossgate.pipeline.batch.cores import Cores, open_cores
from crossgate.pipeline.batch.journal import Journal, journal_folder, open_journal
from crossgate.pipeline.batch.scenes import (
    context_or_request,
    film_for,
    locate,
    locate_video,
    name_for_video,
    without_building,
)
from crossgate.pipeline.batch.settings import AnswerSettings, open_answerer
from crossgate.pipeline.batch.spreading import prepare_on, workers_for
from crossgate.pipeline.batch.stills import gather_stills
from crossgate.pipeline.build.request import BuildRequest
from crossgate.query.options import label_options
from crossgate.remote.copies import origin_of
from crossgate.skills.evidence import Refusal
from crossgate.vlm import batch_file

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Waiting:
    place: int
    key: str
    context_key: str
    call: Call


class Batch:
    """`rows` are in the order of the file. One that could not be read is already an answer.

    Its steps are `formalise`, `measuring` and `asking`, in that order. Each does what is left.
    """

    def __init__(
        self,
        rows: Sequence[Question | Answer],
        answerer: Answerer,
        videos: Path | None = None,
        profile: str = "auto",
        journal: Journal | None = None,
        out: Path | None = None,
        frames: int | None = None,
    ) -> None:
        self._frames, self._pinned = frames, dict[str, tuple[str, Store]]()
        self._answerer, self._videos, self._profile, self._out = answerer, videos, profile, out
        self._journal, self.store = journal or Journal(answerer), Store(answerer.store_root)
        self._answers = {place: row for place, row in enumerate(rows) if isinstance(row, Answer)}
        self._waiting: dict[str, list[_Waiting]] = defaultdict(list)
        self._scenes: dict[str, dict[int, Question]] = defaultdict(dict)
        for place, row in enumerate(rows):
            if isinstance(row, Question):
                self._scenes[row.video or row.scene][place] = row
        self.scenes_to_measure = dict.fromkeys(self._scenes)
        self.unbuilt: dict[str, BuildRequest] = {}
        self._cores = Cores()

    def pin(self, scene: str, name: str, kept: Store) -> None:
        """Answer about this scene from an earlier run's own copy of its context."""
        self._pinned[scene] = name, kept

    def _source_of(self, scene: str) -> Store:
        return self._pinned[scene][1] if scene in self._pinned else self.store

    @property
    def record(self) -> Mapping[str, Any]:
        return self._journal.record

    @property
    def has_work(self) -> bool:
        return bool(self.scenes_to_measure or self._waiting)

    @cached_property
    def open_questions(self) -> list[tuple[str, ...]]:
        """The text and options of each that the grammar and a VLM have both left unread."""
        analyst, skills = self._answerer.analyst, self._answerer.skills
        found: dict[tuple[str, ...], None] = {}
        for question in (one for own in self._scenes.values() for one in own.values() if analyst):
            text, choices = question.whole_text, label_options(question.options)
            if is_spatial(text, skills) and isinstance(
                read_question(text, choices, skills, viewer=question.viewer), Refusal
            ):
                found[text, *(choice.text for choice in choices)] = None
        return [key for key in found if analyst and key not in analyst.readings]

    def formalise(self) -> None:
        """It comes first, as the constraints say what the builds must search for."""
        analyst = self._answerer.analyst
        assert analyst is not None

        def read(key: tuple[str, ...]) -> None:
            self._journal.keep_reading(key, analyst.read(key[0], key[1:]))

        with self._at_once(read, self.open_questions, "Formalising") as done:
            deque(done, maxlen=0)

    def take_finished(self) -> None:
        """Take whole scenes from an earlier run, as far as the first that it did not finish."""
        for scene, questions in self._scenes.items():
            with suppress(CrossgateError):
                if isinstance(context := self._find(scene), Context):
                    self._pair_with_video(scene, context)
                    keys = (self._journal.key(one, context) for one in questions.values())
                    if all(map(self._journal.finished, keys)):
                        self._measure(scene, context)
                        continue
            return

    def measure_stored(self) -> None:
        """Every scene that needs no build, on as many cores as are worth starting."""
        count = sum(len(self._scenes[scene]) for scene in self.scenes_to_measure)
        try:
            with open_cores(workers_for(self._answerer, count)) as self._cores:
                for scene in track(list(self.scenes_to_measure), "Measuring, scene by scene"):
                    with suppress(RecordedError):
                        if step := self.measuring(scene, {}):
                            step()
        finally:
            self._cores = Cores()

    def measuring(self, scene: str, failures: Mapping[str, str]) -> Callable[[], None] | None:
        """The step that measures a scene, or None if it has gone to `unbuilt`.

        Once that is built, ask again with the build's `failures`.
        """
        try:
            if request := self.unbuilt.get(scene):
                if reason := failures.get(str(request.path)):
                    return partial(self._do_without, scene, request, reason)
                return partial(self._measure, scene, load_corrected(request.scene, self.store))
            if isinstance(found := self._find(scene), Context):
                self._pair_with_video(scene, found)
                return partial(self._measure, scene, found)
        except CrossgateError as error:
            return partial(self._fail, scene, error)
        if self._answerer.mode is Mode.VIDEO:
            return partial(self._do_without, scene, found, None)
        self.unbuilt[scene] = found
        return None

    def _pair_with_video(self, scene: str, context: Context) -> None:
        films = self._answerer.films
        if self._answerer.vlm and self._videos and not context.trajectory:
            frames = self._frames or next(iter(self._scenes[scene].values())).frames
            if film := film_for(scene, self.store, self._videos, frames):
                films[context.scene] = film

    def _do_without(self, scene: str, request: BuildRequest, failure: str | None) -> None:
        try:
            context, lack = without_building(request, failure)
        except CrossgateError as error:
            self._fail(scene, CrossgateError(failure) if failure else error)
        self._measure(scene, context, lack)
        if failure:
            raise RecordedError(failure)

    def _fail(self, scene: str, error: CrossgateError) -> NoReturn:
        self._answers |= {p: Answer.failed(q, error) for p, q in self._scenes[scene].items()}
        del self.scenes_to_measure[scene]
        raise RecordedError(error)

    def _find(self, scene: str) -> Context | BuildRequest:
        if scene in self._pinned:
            return load_kept(*self._pinned[scene])
        questions = list(self._scenes[scene].values())
        is_video = any(question.video for question in questions)
        found: str | Path
        if images := questions[0].images:
            folder = self._videos or Path()
            files = [one if isinstance(one, bytes) else user_path(one, folder) for one in images]
            found = gather_stills(files, self.store)
        else:
            found = (locate_video if is_video else locate)(scene, self.store, self._videos)
        return context_or_request(
            found,
            self.store,
            self._profile,
            needs=partial(self._answerer.needs_of, questions),
            frames=self._frames or (questions[0].frames if isinstance(found, Path) else None),
            name=name_for_video(scene) if is_video else None,
            with_frames=self._answerer.vlm is not None,
        )

    def _measure(self, scene: str, context: Context, lack: Refusal | None = None) -> None:
        journal, questions = self._journal, self._scenes[scene]
        if not (lack or scene in self._pinned):
            context = self._answerer.checked(list(questions.values()), context)
        journal.keep_scene(scene, context, self._source_of(scene))
        keys = {place: journal.key(question, context) for place, question in questions.items()}
        finished = {place: row for place, key in keys.items() if (row := journal.finished(key))}
        self._answers |= finished
        journal.reused += len(finished)
        left = [place for place in keys if place not in finished]

        def keep(start: int, made: Sequence[Answer | Call]) -> None:
            answered = {}
            for place, prepared in zip(left[start : start + len(made)], made, strict=True):
                if isinstance(prepared, Call):
                    waiting = _Waiting(place, keys[place], context.provenance.key, prepared)
                    self._waiting[scene].append(waiting)
                else:
                    self._answers[place] = answered[keys[place]] = prepared
            journal.keep_rows(context.provenance.key, answered)

        asked = [questions[place] for place in left]
        if self._cores.are_several and asked and not lack:
            prepare_on(self._cores, self._answerer, asked, context, keep)
        else:
            keep(0, self._answerer.prepare_all(asked, context, lack))
        del self.scenes_to_measure[scene]

    def asking(self) -> Generator[tuple[str, Callable[[], None]], None, None]:
        """Each scene that has questions for the VLM, and a step that waits for their answers.

        They go in order of scene, which lets a model reuse each video's prefix.
        """

        def ask(waiting: _Waiting) -> Answer:
            if hopeless := breaker.reason(waiting.call.row.scene):
                row = waiting.call.failed(hopeless)
            else:
                breaker.record(row := self._answerer.call(waiting.call))
            self._answers[waiting.place] = row
            self._journal.keep_rows(waiting.context_key, {waiting.key: row})
            return row

        def wait(count: int) -> None:
            if failed := [row for row in islice(rows, count) if row.route == "error"]:
                raise RecordedError(f"{len(failed)} of {count} failed. {failed[0].reason}")

        calls = [one for own in self._waiting.values() for one in own]
        breaker = Breaker(is_armed=not (self._answerer.vlm and self._answerer.vlm.is_offline))
        if calls:
            with self._at_once(ask, calls, "Asking the VLM") as rows:
                yield from (
                    (scene, partial(wait, len(own))) for scene, own in self._waiting.items()
                )

    @contextmanager
    def _at_once(
        self, work: Callable[[_Item], Any], items: Sequence[_Item], title: str
    ) -> Iterator[Iterator[Any]]:
        """The results in order. Work runs ahead of them, so a server stays busy between scenes."""
        at_once = self._answerer.vlm.concurrency if self._answerer.vlm else 1
        # Unlike an executor's, a pool's threads do not hold up an interrupted run.
        with ThreadPool(at_once) as pool:
            yield track((pool.imap if at_once > 1 else map)(work, items), title, total=len(items))

    @property
    def answers(self) -> list[Answer]:
        return [self._answers[place] for place in sorted(self._answers)]

    def table(self) -> list[dict[str, object]]:
        """How many rows of each scene took each route."""
        routes: dict[str, list[str]] = defaultdict(list)
        for row in self.answers:
            routes[row.scene or ""].append(row.route)
        return [
            {
                "scene": scene,
                **{route: own.count(route) for route in ("evidence", "video", "error")},
            }
            for scene, own in routes.items()
        ]

    def finish(self) -> None:
        if self._journal.reused:
            log.info("%d rows are taken from an earlier run.", self._journal.reused)
        if problem := nothing_answered(self.answers):
            log.warning("%s", problem)
        if self._out:
            write_answers(self.answers, self._out, scratch=journal_folder(self._out))


@contextmanager
def open_batch(
    questions: Path, out: Path | None, store: Store, settings: AnswerSettings
) -> Iterator[Batch]:
    rows, files = read_questions(questions), question_files(questions)
    digests = {"questions": _digest(files)}
    named = {
        "fallback answers": settings.fallback_answers,
        "gate": settings.gate,
        "prompt": settings.prompt,
    }
    files += [user_path(path) for path in named.values() if path]
    if requests := batch_file(settings.vlm):
        check_distinct(requests, files)
        files.append(requests)
    if out:
        check_output(out, files)
    videos = user_path(settings.videos) if settings.videos else None
    if videos and not videos.is_dir():
        raise CrossgateError(f"--videos must be a folder, and {videos} is not one.")
    asked = [row for row in rows if isinstance(row, Question)]
    with open_answerer(settings, store, asked) as answerer, open_journal(answerer, out) as journal:
        digests |= {name: _digest([user_path(path)]) for name, path in named.items() if path}
        where = {"questions": str(questions), "store": str(store.root), "videos": settings.videos}
        read = {"questions": questions, "fallback_answers": settings.fallback_answers}
        read |= {"videos": videos}
        journal.start(
            {
                "files": list(map(str, files)),
                "profile": settings.profile,
                **where,
                "origins": {
                    name: origin_of(user_path(path)) for name, path in read.items() if path
                },
                "digests": digests,
                "asked": asdict(settings),
            }
        )
        yield Batch(rows, answerer, videos, settings.profile, journal, out, settings.frames)


def _digest(files: list[Path]) -> str:
    """A pipe was emptied when it was read, and opening it again would wait for ever."""
    return digest_of(file for file in files if not file.is_fifo())
