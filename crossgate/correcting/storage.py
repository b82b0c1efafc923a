"""A scene's corrections in its store."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate._progress import log
from crossgate.context import Context, Store
from crossgate.correcting.applying import Correction, Editor
from crossgate.correcting.commands import command
from crossgate.correcting.copies import read_corrections, write_corrections
from crossgate.correcting.records import History
from crossgate.correcting.requests import UnknownObjectError, make_record, misuse
from crossgate.correcting.verdicts import read_checks, with_verdicts
from crossgate.vocabulary.names import same_thing


class RebuiltError(CrossgateError):
    """A correction speaks of objects that a rebuild has since numbered anew."""


def corrected(built: Context, store: Store) -> Context:
    """With a VLM's verdicts, and then a person's corrections."""
    checked = _checked(built, store)
    context = _corrected(checked, store)
    if checked is built:
        return context
    key = key_of(context.provenance.key, [repr(one.verdict) for one in checked.instances])
    return replace(context, provenance=replace(context.provenance, key=key))


def _checked(built: Context, store: Store) -> Context:
    return with_verdicts(built, read_checks(store, built.scene, built.provenance.key))


def _corrected(built: Context, store: Store) -> Context:
    """One that cannot be applied is logged, and is among the contract's warnings."""
    records = read_corrections(store, built.scene).corrections
    if not records:
        return built
    editor = Editor(built, records)
    for correction in editor.corrections:
        if correction.problem:
            undo = command("correct", built.scene, "undo", str(correction.number), store=store)
            log.warning("%s: correction %s. To remove it: %s", built.scene, correction, undo)
    return editor.context


def load_corrected(scene: str, store: Store) -> Context:
    return corrected(store.load(scene), store)


def correct(
    store: Store,
    scene: str,
    action: str,
    words: Sequence[str],
    options: dict[str, Any],
    built_as: str | None = None,
) -> list[Correction]:
    """Gives all of the scene's corrections afterwards. One that cannot be made stores nothing.

    `built_as` is the key of the built context whose numbers the user saw.
    """
    if scene not in store:
        raise store.unknown(scene)
    action = action.strip().lower()
    if action == "list" and not (words or options):
        return Editor(store.load(scene), read_corrections(store, scene).corrections).corrections
    with store.working_on(scene):
        built, history = _checked(store.load(scene), store), read_corrections(store, scene)
        if built_as not in (None, built.provenance.key):
            raise RebuiltError(f"{scene!r} was built again, and has other objects. Look again.")
        if action == "undo" and len(words) < 2 and not options:
            history = _with_undone(history, words)
            editor = Editor(built, history.corrections)
        else:
            records = history.corrections
            editor = Editor(built, records)
            before, number = editor.context.contract.scale, records[-1].number + 1 if records else 1
            try:
                records += (make_record(editor, number, action, words, options),)
            except UnknownObjectError as error:
                listing = command("show", scene, store=store)
                raise CrossgateError(f"{error} To list them: {listing}") from error
            editor.apply(records[-1])
            history = History(corrections=records, undone=history.undone)
            after = editor.context.contract.scale
            if before.error is not None and (after.error or 0) > before.error:
                log.warning(
                    "That length is measured to %.0f%% here, and the scale was known to %.0f%%. "
                    "A larger object that was seen whole would do better.",
                    100 * (after.error or 0),
                    100 * before.error,
                )
        write_corrections(store, scene, history)
    return editor.corrections


def relabel(store: Store, scene: str, old: str, new: str, *, undo: bool) -> bool:
    """Gives whether the scene had anything to change, so that a rerun changes nothing."""
    if undo:
        with store.working_on(scene):
            numbers = [
                str(one.number)
                for one in read_corrections(store, scene).corrections
                if one.new_label == new and same_thing(str(one.label), old)
            ]
            for number in numbers:
                correct(store, scene, "undo", [number], {})
        return bool(numbers)
    labels = {one.label for one in load_corrected(scene, store).instances} - {new}
    if has_some := any(same_thing(label, old) for label in labels):
        correct(store, scene, "relabel", [old, new], {})
    return has_some


def _with_undone(history: History, words: Sequence[str]) -> History:
    records = history.corrections
    if not records:
        raise CrossgateError("There is no correction to undo.")
    number = words[0].strip("#. ") if words else str(records[-1].number)
    if not number.isdecimal():
        raise misuse("undo")
    kept = tuple(record for record in records if str(record.number) != number)
    if len(kept) == len(records):
        raise CrossgateError(f"There is no correction {number}.")
    undone = tuple(record.id for record in records if str(record.number) == number)
    return History(corrections=kept, undone=history.undone + undone)
