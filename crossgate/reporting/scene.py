"""The page about one scene, to be kept as a file or to be served."""

from functools import lru_cache, partial
from typing import Any

from crossgate.answering.rows import Answer, Trace
from crossgate.context import LIKELY, Context, Instance, Store
from crossgate.context.store import stages_of
from crossgate.correcting import correct
from crossgate.correcting.commands import command, quoted
from crossgate.correcting.known_length import is_measured
from crossgate.gating import warnings_of
from crossgate.reporting.amounts import SIDES, counts_of, sides_of
from crossgate.reporting.evidence import draw_evidence
from crossgate.reporting.frames import Film
from crossgate.reporting.pages import fragment, render
from crossgate.reporting.plan import floor_plan, number_doubtful
from crossgate.reporting.rankings import ranking_in
from crossgate.reporting.review import offers_in
from crossgate.reporting.sketch import Sketch
from crossgate.skills.caching import once_a_context
from crossgate.skills.inventory import counts, left_out
from crossgate.vocabulary.names import bare

_WIDTHS = {"wide": 620, "narrow": 350}
# More doubtful objects than this would bury the plan, so they wait to be asked for.
_FEW_DOUBTFUL = 50
# A served room is drawn again after each correction, and stages never change.
_film = lru_cache(maxsize=2)(Film)


def scene_page(context: Context, store: Store, out: str) -> str:
    """`out` is the page's own file, which the commands on it write again."""
    stored = store.find(context.scene)
    is_stored = stored and stored.provenance.input_digest == context.provenance.input_digest
    return render(
        "scene",
        **_room(context, Film(store, stages_of(context.provenance.settings))),
        is_served=False,
        can_correct=is_stored,
        corrections=correct(store, context.scene, "list", (), {}) if is_stored else [],
        command=partial(command, store=store),
        refresh=command("report", context.scene, out=out, store=store),
        quoted_scene=quoted(context.scene),
        quoted_store=quoted(str(store.root)),
    )


def served_room(context: Context, store: Store, built_as: str, *, can_correct: bool) -> str:
    return fragment(
        "room",
        **_room(context, _film(store, tuple(stages_of(context.provenance.settings)))),
        is_served=True,
        can_correct=can_correct,
        corrections=correct(store, context.scene, "list", (), {}),
        built_as=built_as,
    )


def served_answer(context: Context, row: Answer) -> str:
    """With a drawing to lay over each of the room's plans."""
    trace = Trace.of(row)
    if trace.context != context.provenance.key:
        # It was corrected meanwhile, and its numbers may mean other objects.
        trace = trace.model_copy(update={"value": None, "objects": None})
    named = [own[0] for own in (trace.objects or {}).values() if len(own) == 1]
    return fragment(
        "answer",
        row=row,
        named=next(iter(named), None),
        ranking=ranking_in(context, trace) if trace.value else [],
        drawings={
            name: draw_evidence(context, trace, plan.blank(keep_clear=False))
            for name, plan in _plans(context).items()
        },
    )


@once_a_context
def _plans(context: Context) -> dict[str, Sketch]:
    plans = {name: floor_plan(context, width) for name, width in _WIDTHS.items()}
    for plan in plans.values():
        number_doubtful(plan, context)
    return plans


def _room(context: Context, film: Film) -> dict[str, Any]:
    ranked = sorted(context.instances, key=lambda one: (one.score < LIKELY, one.label, one.id))
    doubtful = sum(one.score < LIKELY for one in ranked)
    return {
        "title": context.scene,
        "context": context,
        "contract": context.contract,
        "warnings": warnings_of(context),
        "likely": LIKELY,
        "counts": counts_of(context),
        "counted": {name: one.bindings.get(name, ()) for name, one in counts(context).items()},
        "left_out": left_out(context),
        "side_names": SIDES,
        "rows": [(i, sides_of(context, i), _word_for(i), is_measured(i)) for i in ranked],
        "offers": offers_in(context),
        "doubtful": doubtful,
        "shows_doubtful": doubtful <= _FEW_DOUBTFUL or doubtful == len(ranked),
        "plans": _plans(context),
        "shots": film.shots_of(context),
    }


def _word_for(one: Instance) -> str:
    """With its name, a command from an old page is refused if the number has gone to another."""
    is_plain = all(map(str.isalpha, one.label.split(" "))) and bare(one.label) == one.label
    return f"{one.label} {one.id}" if is_plain else str(one.id)
