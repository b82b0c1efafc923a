"""A batch's measuring, spread over the cores."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields
from functools import partial
from typing import Any

from crossgate._errors import CrossgateError
from crossgate.answering import Answer, Answerer, Call, Question
from crossgate.context import Context
from crossgate.perception.siglip import learn_names
from crossgate.pipeline.batch.cores import Cores
from crossgate.skills.catalog import default_skills
from crossgate.skills.open_vocabulary import names_to_encode

# A worker takes about as long to start as this many questions take to answer.
_QUESTIONS_A_WORKER, _QUESTIONS_A_JOB = 1500, 500

Prepared = list[Answer | Call]


def workers_for(answerer: Answerer, questions: int) -> int:
    """None for a batch with a VLM, or with skills that only this process holds."""
    is_portable = not answerer.vlm and answerer.skills is default_skills()
    return questions // _QUESTIONS_A_WORKER if is_portable else 0


def prepare_on(
    cores: Cores,
    answerer: Answerer,
    questions: Sequence[Question],
    context: Context,
    keep: Callable[[int, Prepared], None],
) -> None:
    """`keep` gets each part of the results, after its place among the questions."""
    if context.has_open_vocabulary:
        # Here, or else every worker would load the encoder.
        with suppress(CrossgateError):
            learn_names(names_to_encode(context, answerer.needs_of(questions) or ()))
    settings = {one.name: getattr(answerer, one.name) for one in fields(answerer)}
    del settings["skills"]
    recorded = answerer.fallback_answers
    for start in range(0, len(questions), _QUESTIONS_A_JOB):
        part = questions[start : start + _QUESTIONS_A_JOB]
        own = {key: recorded[key] for one in part if (key := str(one.id)) in recorded}
        work = partial(_prepare, settings | {"fallback_answers": own}, part, context)
        cores.run(work, partial(keep, start))


def _prepare(settings: dict[str, Any], questions: Sequence[Question], context: Context) -> Prepared:
    return Answerer(**settings).prepare_all(questions, context, None)
