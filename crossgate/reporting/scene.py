"""The page about one scene."""

from functools import partial

from crossgate.context import LIKELY, Context, Instance, Store
from crossgate.correcting import correct
from crossgate.correcting.commands import command, quoted
from crossgate.correcting.known_length import is_measured
from crossgate.gating import warnings_of
from crossgate.reporting.amounts import SIDES, counts_of, sides_of
from crossgate.reporting.frames import shots_of
from crossgate.reporting.pages import render
from crossgate.reporting.plan import floor_plan, number_doubtful
from crossgate.skills.inventory import counts, left_out
from crossgate.vocabulary.names import bare

_WIDTHS = {"wide": 620, "narrow": 350}
# More doubtful objects than this would bury the plan, so they wait to be asked for.
_FEW_DOUBTFUL = 50


def scene_page(context: Context, store: Store) -> str:
    ranked = sorted(context.instances, key=lambda one: (one.score < LIKELY, one.label, one.id))
    stored = store.find(context.scene)
    is_stored = stored and stored.provenance.input_digest == context.provenance.input_digest
    plans = {name: floor_plan(context, width) for name, width in _WIDTHS.items()}
    for plan in plans.values():
        number_doubtful(plan, context)
    doubtful = sum(one.score < LIKELY for one in ranked)
    return render(
        "scene",
        title=context.scene,
        context=context,
        contract=context.contract,
        warnings=warnings_of(context),
        likely=LIKELY,
        counts=counts_of(context),
        counted={name: one.bindings.get(name, ()) for name, one in counts(context).items()},
        left_out=left_out(context),
        side_names=SIDES,
        rows=[(one, sides_of(context, one), _word_for(one), is_measured(one)) for one in ranked],
        doubtful=doubtful,
        shows_doubtful=doubtful <= _FEW_DOUBTFUL or doubtful == len(ranked),
        plans=plans,
        shots=shots_of(context, store),
        is_stored=is_stored,
        corrections=correct(store, context.scene, "list", (), {}) if is_stored else [],
        command=partial(command, store=store),
        quoted_scene=quoted(context.scene),
        quoted_store=quoted(str(store.root)),
    )


def _word_for(one: Instance) -> str:
    """With its name, a command from an old page is refused if the number has gone to another."""
    is_plain = all(map(str.isalpha, one.label.split(" "))) and bare(one.label) == one.label
    return f"{one.label} {one.id}" if is_plain else str(one.id)
