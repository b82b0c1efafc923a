"""The page about one scene."""

import shlex

from crossgate.context import LIKELY, Context, Store
from crossgate.correcting import correct
from crossgate.gating import warnings_of
from crossgate.reporting.frames import shots_of
from crossgate.reporting.pages import render
from crossgate.reporting.plan import floor_plan

_WIDTHS = {"wide": 680, "narrow": 350}


def scene_page(context: Context, store: Store) -> str:
    ranked = sorted(context.instances, key=lambda one: (one.score < LIKELY, one.label, one.id))
    stored = store.find(context.scene)
    is_stored = stored and stored.provenance.input_digest == context.provenance.input_digest
    return render(
        "scene",
        title=context.scene,
        context=context,
        contract=context.contract,
        warnings=warnings_of(context),
        quoted_scene=shlex.quote(context.scene),
        likely=LIKELY,
        instances=ranked,
        plans={name: floor_plan(context, width) for name, width in _WIDTHS.items()},
        shots=shots_of(context, store),
        corrections=correct(store, context.scene, "list", (), {}) if is_stored else [],
    )
