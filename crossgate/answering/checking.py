"""The VLM is shown a doubtful object, marked in its best frames, and says what it is."""

import json
import random
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.pool import ThreadPool

import numpy as np

from crossgate._errors import CrossgateError
from crossgate._progress import log, track
from crossgate.answering.marks import best_views
from crossgate.context import Context, Instance, Store
from crossgate.context.checksums import first_damaged
from crossgate.correcting import corrected
from crossgate.correcting.verdicts import Check, add_checks, read_checks
from crossgate.gating import facts_of
from crossgate.skills.binding import bind
from crossgate.skills.evidence import Evidence, Refusal
from crossgate.skills.open_vocabulary import chances_by_name
from crossgate.vlm import MARK_COLOUR, Picture, Vlm
from crossgate.vocabulary.matching import BACKGROUND, VOCABULARY, family_of

SURE, _SETTLED = 0.8, 0.9
_OPTIONS, _PICTURES, _RIVALS, _TRIALS, _FIRST_TRIALS = 4, 2, 6, 12, 4
_NONE = "none of these"
# A weaker model errs by habit and not at random. At 0.22, a real one made a room's objects worse.
_LEAST_ACCURACY = 1 / 3


def is_settled(evidence: Evidence, context: Context) -> bool:
    """Whether no doubt about an object would change it much."""
    return facts_of(evidence, context).reasoned >= _SETTLED


def doubtful_among(context: Context, names: Iterable[str]) -> set[int]:
    """The objects that may be meant by these names, and are not sure to be."""
    found = set()
    for name in names:
        with suppress(Refusal):
            unsure = [one.id for one in bind(context, name).candidates if one.score < SURE]
            found |= set(unsure[:_RIVALS])
    return found


def check_objects(
    vlm: Vlm, store: Store, scene: str, wanted: Collection[int] | None = None
) -> bool:
    """Those of them, or of all, that this model was not yet asked about. Gives whether any was."""
    built, model = store.load(scene), str(vlm.identity["model"])
    key, checks = built.provenance.key, read_checks(store, scene, built.provenance.key)
    asked = {one.instance for one in checks.checks if one.model == model}
    left_open = {one.id for one in corrected(built, store).instances if not one.given}
    shown = [one for one in built.instances if best_views(built, one.id)]
    sure = sorted((one for one in shown if one.score >= SURE), key=lambda one: -one.score)
    trials = _of_many_kinds([one for one in sure if one.id in left_open])[:_TRIALS]
    doubtful = [
        one
        for one in shown
        if one.score < SURE and one.id in left_open - asked and (wanted is None or one.id in wanted)
    ]
    if built.contract.kind.is_labelled or not doubtful or len(trials) < _FIRST_TRIALS:
        return False

    def ask(objects: Sequence[Instance], title: str) -> None:
        with ThreadPool(vlm.concurrency) as pool:
            replies = pool.imap(lambda one: _check(vlm, store, built, one), objects)
            add_checks(store, scene, key, list(track(replies, title, len(objects))))

    try:
        if not asked:
            ask(trials, "Trying the VLM on objects that are sure")
        if read_checks(store, scene, key).accuracy_of(model) < _LEAST_ACCURACY:
            return False
        ask(doubtful, "Asking the VLM about doubtful objects")
    # A check that fails costs only itself.
    except CrossgateError as error:
        log.warning("The objects of %s were not checked. %s", scene, error)
        return False
    return True


def _of_many_kinds(objects: Sequence[Instance]) -> list[Instance]:
    """The first of each label, then the second, and so on."""
    places = [sum(o.label == one.label for o in objects[:n]) for n, one in enumerate(objects)]
    return [objects[n] for n in np.argsort(places, kind="stable")]


def _check(vlm: Vlm, store: Store, context: Context, instance: Instance) -> Check:
    images = {view.frame: store.root / view.image for view in context.trajectory if view.image}
    views = best_views(context, instance.id)[: min(_PICTURES, vlm.frames)]
    pictures = [Picture(images[seen.frame], None, mark=seen.box_xyxy) for seen in views]
    if damaged := first_damaged([picture.path for picture in pictures]):
        raise replace(pictures[0], path=damaged).damaged()
    options = _options_for(context, instance)
    # A model that likes the first option must not seem to agree with us.
    random.Random(instance.id).shuffle(options)
    listed = ", ".join(json.dumps(one, ensure_ascii=False) for one in options)
    prompt = (
        f"What is the object in the {MARK_COLOUR} box? Choose from: {listed}. If it is another "
        f'thing, or only a part of one, choose "{_NONE}". Reply as {{"object": CHOICE}}.'
    )
    schema = {
        "type": "object",
        "properties": {"object": {"type": "string", "enum": [*options, _NONE]}},
        "required": ["object"],
        "additionalProperties": False,
    }
    reply, said = vlm.reply(pictures, prompt, schema), None
    with suppress(ValueError, TypeError, KeyError):
        said = json.loads(reply.text)["object"]
    return Check(
        model=str(vlm.identity["model"]),
        instance=instance.id,
        options=tuple(options),
        said=said if said in options else None,
        is_read=said in (*options, _NONE),
        known=family_of(instance.label) if instance.score >= SURE else None,
    )


def _options_for(context: Context, instance: Instance) -> list[str]:
    """Its own name, and its likeliest rivals."""
    rivals = list(context.contract.searched)
    if instance.appearance:
        (chances,) = chances_by_name(context, [instance])
        rivals = [VOCABULARY[n] for n in np.argsort(-chances)]
    else:
        random.Random(instance.id).shuffle(rivals)
    families = dict.fromkeys(map(family_of, [instance.label, *rivals]))
    return [name for name in families if name not in BACKGROUND][:_OPTIONS]
