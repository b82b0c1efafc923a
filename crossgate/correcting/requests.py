"""From a correction as a user gives it to its record."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from secrets import token_hex
from typing import Any

import numpy as np

from crossgate._errors import CrossgateError
from crossgate.context import LIKELY, Basis, Context, Instance
from crossgate.correcting.applying import Editor, found_as, usual_size
from crossgate.correcting.known_length import CAMERA, KnownLength, named
from crossgate.correcting.matching import anchor_among, anchor_of, world_of
from crossgate.correcting.records import Record
from crossgate.skills.binding import bind_among
from crossgate.skills.evidence import Refusal
from crossgate.structure import building_of
from crossgate.vocabulary.names import labels_meant, plain_label, same_thing

USAGE = {
    "list": "",
    "rename": "OBJECT LABEL",
    "relabel": "LABEL NEW_LABEL",
    "confirm-all": "LABEL [OBJECT...]",
    "merge": "OBJECT OBJECT...",
    "split": "OBJECT [--at X,Y]",
    "drop": "OBJECT...",
    "add": "LABEL --at X,Y[,Z] [--size X,Y,Z]",
    "move": "OBJECT --at X,Y[,Z]",
    "resize": "OBJECT --size LONG,SHORT,HEIGHT",
    "scale": "OBJECT=LENGTH",
    "front": "OBJECT --toward OBJECT|X,Y",
    "name-room": "KIND --at OBJECT|X,Y",
    "split-room": "--at X,Y --toward X,Y",
    "join-rooms": "--at OBJECT|X,Y --toward OBJECT|X,Y",
    "undo": "[NUMBER]",
}
Numbers = str | Sequence[float]

_MAX_LABEL_LENGTH, _MAX_METRES, _MOST_ALIKE = 200, 1e7, 8
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_OBJECT_NUMBER = re.compile(r"#?([0-9]{1,9})")


class UnknownObjectError(CrossgateError):
    pass


def misuse(action: str) -> CrossgateError:
    if action not in USAGE:
        return CrossgateError(f"Unknown action {action[:40]!r}. Use {', '.join(USAGE)}.")
    return CrossgateError(f"This action is written as: {action} {USAGE[action]}".strip())


def make_record(
    editor: Editor, number: int, action: str, words: Sequence[str], options: dict[str, Any]
) -> Record:
    context, factor = editor.context, editor.factor
    objects: list[Instance] = []
    parts: dict[str, Any] = {}
    match action, words, sorted(options):
        case "rename", [name, _, *_], []:
            objects, parts = [_object(context, name)], {"label": _label(context, words[1:])}
        case "relabel", [old, new], []:
            parts = {"label": checked_label(old), "new_label": checked_label(new)}
            if not any(same_thing(one.label, old) for one in context.instances):
                raise UnknownObjectError(f"{context.scene!r} has no object {old[:80]!r}.")
        case "confirm-all", [kind, *names], []:
            parts = {"label": _label(context, [plain_label(kind)])}
            objects = list(dict.fromkeys(_object(context, name) for name in names))
            objects = objects or _likely(context, parts["label"])
        case "split", [_, *_], [] | ["at"]:
            objects = [_object(context, " ".join(words))]
            parts = {"place": _place_of(objects[0], options["at"])} if options else {}
        case "move", [_, *_], ["at"]:
            objects = [_object(context, " ".join(words))]
            parts = {"place": _place_of(objects[0], options["at"])}
        case "resize", [_, *_], ["size"]:
            objects = [_object(context, " ".join(words))]
            parts = {"size": _lengths(options["size"])}
        case "merge" | "drop", [_, *_], []:
            objects = list(dict.fromkeys(_object(context, name) for name in words))
            if action == "merge" and len(objects) < 2:
                raise CrossgateError("Merging takes two or more different objects.")
        case "add", [_, *_], ["at"] | ["at", "size"]:
            parts = _addition(context, _label(context, words), options["at"], options.get("size"))
            alike = found_as(context, parts["label"])
            alike.sort(key=lambda one: math.dist(one.box.center, parts["place"]))
            parts["alike"] = [anchor_of(one, factor) for one in alike[:_MOST_ALIKE]]
        case "scale", [_, *_], []:
            known = KnownLength.parse(" ".join(words))
            if _numbered(context, known.name) or _OBJECT_NUMBER.fullmatch(known.name):
                objects = [_object(context, known.name)]
            elif known.name != CAMERA and len(meant := named(context, known.name)) == 1:
                objects = meant
            parts = {"label": objects[0].label if objects else known.name, "metres": known.metres}
        case "front", [_, *_], ["toward"]:
            objects = [_object(context, " ".join(words))]
            parts = {"place": _target(context, options["toward"])}
        case "name-room", [_, *_], ["at"]:
            kind = _label(context, words).lower()
            parts = {"label": kind, "place": _target(context, options["at"], "at")}
        case "split-room" | "join-rooms", [], ["at", "toward"]:
            parts = {"place": _target(context, options["at"], "at")}
            parts["other_place"] = _target(context, options["toward"])
        case _:
            raise misuse(action)
    for name in parts.keys() & {"place", "other_place"}:
        parts[name] = [value / factor for value in parts[name]]
    anchors = [anchor_among(one, context.instances, factor) for one in objects]
    parts |= {"world": world_of(editor.built), "objects": anchors}
    return Record.model_validate({"id": token_hex(12), "number": number, "action": action} | parts)


def _numbered(context: Context, name: str) -> list[Instance]:
    """The object that "7" or, as on the plan, "chair 7" means, if there is one."""
    label, _, last = name.strip().rpartition(" ")
    number = _OBJECT_NUMBER.fullmatch(last)
    found = [one for one in context.instances if number and one.id == int(number[1])]
    return [one for one in found if not label or labels_meant([label], [one.label])]


def _object(context: Context, name: str) -> Instance:
    """By its number, or by a name that only one object has."""
    if not (found := _numbered(context, name)):
        found = [one for one in context.instances if labels_meant([name], [one.label])]
        found = [one for one in found if one.score >= LIKELY] or found
    if not found:
        raise UnknownObjectError(f"{context.scene!r} has no object {name[:80]!r}.")
    if len(found) > 1:
        numbers = ", ".join(str(one.id) for one in found)
        raise CrossgateError(f"Several objects match {name!r}. Give one of the numbers {numbers}.")
    return found[0]


def _likely(context: Context, label: str) -> list[Instance]:
    """Those that a count of that name takes in."""
    with suppress(Refusal):
        found = bind_among(context, label, (label,), exists=False).candidates
        counted = {one.id for one in found if one.score >= LIKELY}
        return [one for one in context.instances if one.id in counted]
    return []


def _label(context: Context, words: Sequence[str]) -> str:
    """The scene's own word for that thing, if it has one."""
    label = checked_label(" ".join(words))
    return next((own for own in context.contract.searched if same_thing(own, label)), label)


def checked_label(text: str) -> str:
    label = " ".join(text.split())
    if not (0 < len(label) <= _MAX_LABEL_LENGTH and label.isprintable()):
        raise CrossgateError(f"A label is 1 to {_MAX_LABEL_LENGTH} printable characters.")
    if _OBJECT_NUMBER.fullmatch(label):
        raise CrossgateError(f"The label {label!r} would pass for an object's number.")
    return label


def _numbers(given: Numbers, option: str, counts: Sequence[int]) -> list[float]:
    if isinstance(given, str):
        texts = re.split(r"[\s,;x\N{MULTIPLICATION SIGN}]+", given.strip("()[] ").lower())
        given = [float(text) if re.fullmatch(_NUMBER, text) else math.nan for text in texts]
    if len(given) not in counts or not all(abs(value) <= _MAX_METRES for value in given):
        raise CrossgateError(
            f"--{option} takes {' or '.join(map(str, counts))} numbers in metres, with commas "
            "between them and points for decimals."
        )
    return [float(value) for value in given]


def _lengths(size: Numbers) -> list[float]:
    if min(lengths := _numbers(size, "size", (3,))) <= 0:
        raise CrossgateError("--size takes lengths above zero.")
    return lengths


def _place_of(one: Instance, at: Numbers) -> list[float]:
    """At the object's own height, unless another is given."""
    return [*_numbers(at, "at", (2, 3)), float(one.box.center[2])][:3]


def _addition(context: Context, label: str, at: Numbers, size: Numbers | None) -> dict[str, Any]:
    if context.contract.up.basis is Basis.UNKNOWN:
        raise CrossgateError(f"{context.scene!r} has no geometry to place an object in.")
    place, lengths = _numbers(at, "at", (2, 3)), None if size is None else _lengths(size)
    if len(place) == 2:
        height = lengths[2] if lengths else float(usual_size(context, label)[2])
        place.append(building_of(context).storeys[0].floor + height / 2)
    return {"label": label, "place": place, "size": lengths}


def _target(context: Context, toward: Numbers | int, option: str = "toward") -> list[float]:
    if isinstance(toward, int) or (isinstance(toward, str) and "," not in toward):
        return list(np.asarray(_object(context, str(toward)).box.center))
    return [*_numbers(toward, option, (2, 3)), building_of(context).storeys[0].floor][:3]
