"""A context with its corrections made, in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate.context import LIKELY, Context, Given, Instance
from crossgate.correcting.known_length import KnownLength, scaled_by
from crossgate.correcting.matching import (
    Shift,
    find_again,
    fits_closely,
    is_same_room,
    newcomer_at,
    shift_from,
)
from crossgate.correcting.merging import Edit
from crossgate.correcting.records import Anchor, Record, World
from crossgate.correcting.reshaping import PLACING_ERROR, joined, moved, resized, split
from crossgate.operators import Box, Points
from crossgate.vocabulary.names import labels_meant, same_thing

# The error of a size that was taken from like objects.
_BORROWED_SHARE = 0.3
# An object that has shrunk to this share of its length is a piece of what it was.
_PIECE_SHARE = 0.7


@dataclass(frozen=True)
class Correction:
    """One of a scene's corrections, as `correct` lists it."""

    number: int
    text: str
    problem: str | None = None
    """Why it is not applied to the context as it now stands."""

    def __str__(self) -> str:
        return f"{self.number}. {self.text}" + (
            f" (not applied: {self.problem})" * bool(self.problem)
        )


class Editor:
    def __init__(self, built: Context, records: Sequence[Record]) -> None:
        self.built = self._context = built
        self.factor = 1.0
        """What lengths have been multiplied by."""
        self.corrections: list[Correction] = []
        self._records = records
        self._applied: dict[str, Edit] = {}
        self._shifts: dict[str, Shift] = {}
        self._last_id = max((instance.id for instance in built.instances), default=-1)
        for record in records:
            try:
                self.apply(record)
            except CrossgateError as error:
                self.corrections.append(Correction(record.number, str(record), str(error)))

    @property
    def context(self) -> Context:
        made, contract = self.built.provenance, self._context.contract
        if self._applied:
            identities = [edit.record.identity for edit in self._applied.values()]
            made = replace(made, key=key_of(made.key, identities))
        warnings = tuple(f"Correction {one}" for one in self.corrections if one.problem)
        contract = replace(contract, warnings=contract.warnings + warnings)
        return replace(self._context, contract=contract, provenance=made, stretch=self.factor)

    def apply(self, record: Record) -> None:
        # A label is the same in any world, and in any room.
        shift = Shift() if record.action == "relabel" else self._shift_of(record.world)
        edits: dict[str, Callable[[Record, list[Instance], Shift], None]] = {
            "rename": self._rename,
            "relabel": self._relabel,
            "confirm-all": self._confirm_all,
            "merge": self._merge,
            "split": self._split,
            "move": self._move,
            "resize": self._resize,
            "drop": self._drop,
            "add": self._add,
            "scale": self._scale,
            "front": self._front,
            **dict.fromkeys(("name-room", "split-room", "join-rooms"), self._edit_rooms),
        }
        unseen = [self._applied[one] for one in record.unaware_of if one in self._applied]
        present = {one.id: one for one in self._context.instances}
        # Whoever made it still saw the objects that others have removed since.
        known = {one.id: one for other in unseen for one in other.objects} | present
        objects = self._objects(record, shift, list(known.values()))
        edit = Edit(record, objects, self._place(record, shift) if record.place else None)
        if not any(map(edit.repeats, unseen)):
            if rival := next(filter(edit.conflicts_with, unseen), None):
                raise CrossgateError(
                    f"It conflicts with correction {rival.record.number}, which was made "
                    "elsewhere. Undo one of the two."
                )
            edits[record.action](record, objects, shift)
            added = [one for one in self._context.instances if one.id not in present]
            self._applied[record.id] = edit._replace(objects=objects or added)
        self.corrections.append(Correction(record.number, str(record)))

    def _shift_of(self, world: World) -> Shift:
        if world.key not in self._shifts:
            self._shifts[world.key] = self._shift(world)
        return self._shifts[world.key].scaled(self.factor)

    def _is_rebuilt(self, world: World) -> bool:
        return world.key != self.built.provenance.key

    def _shift(self, world: World) -> Shift:
        if not self._is_rebuilt(world):
            return Shift()
        shift = shift_from(world, self.built)
        if shift is None:
            raise CrossgateError("The scene was built again, and its camera's path has changed.")
        if world.cameras and world.input in (None, self.built.provenance.input_digest):
            return shift
        if world.landmarks is None:
            # Format 1 knows a room only by the objects that were corrected in it.
            made_there = (record for record in self._records if record.world.key == world.key)
            anchors = (one for record in made_there for one in record.objects)
            is_same = any(is_same_room([anchor], shift, self.built) for anchor in anchors)
        else:
            is_same = is_same_room(world.landmarks, shift, self.built)
        if not is_same:
            raise CrossgateError("The scene was replaced, and is not known to be the same room.")
        return shift

    def _objects(self, record: Record, shift: Shift, among: list[Instance]) -> list[Instance]:
        found: list[Instance] = []
        for anchor in record.objects:
            if self._is_rebuilt(record.world):
                one = self._found_again(record, anchor, shift, among)
            elif anchor.id > self._last_id:
                # An added object is numbered after its correction, which a merge may renumber.
                added = [i for i in among if i.id > self._last_id]
                one = find_again(anchor, shift, added).get(anchor.id)
            else:
                one = next((i for i in among if i.id == anchor.id), None)
            if one is None or one in found:
                raise CrossgateError(f"The {anchor.label} that was number {anchor.id} is gone.")
            found.append(one)
        return found

    def _found_again(
        self, record: Record, anchor: Anchor, shift: Shift, among: list[Instance]
    ) -> Instance | None:
        now = find_again(anchor, shift, among)
        one, is_drop = now.get(anchor.id), record.action == "drop"
        # An open vocabulary's label is only the likeliest of many, and often changes.
        if one and is_drop and not (one.appearance or same_thing(one.label, anchor.label)):
            raise CrossgateError(
                f"The {anchor.label} that was number {anchor.id} is now labelled {one.label}."
            )
        if one and anchor.neighbours is None and (is_drop or not record.world.cameras):
            # With no neighbours on record, a loose fit may be one of them.
            return one if fits_closely(anchor, shift, one) else None
        twins = {*(anchor.twins or ())} - {other.id for other in record.objects}
        if one and is_drop and twins and twins.isdisjoint(now):
            raise CrossgateError(
                f"The {anchor.label} that was number {anchor.id} overlapped another, and now there "
                "is only one."
            )
        return one

    def _put(self, new: Sequence[Instance], old: Sequence[Instance] = ()) -> None:
        context, gone = self._context, {instance.id for instance in (*old, *new)}
        instances = sorted([*(i for i in context.instances if i.id not in gone), *new], key=_id)
        labels = dict.fromkeys([*context.contract.searched, *(instance.label for instance in new)])
        contract = replace(context.contract, searched=tuple(labels))
        self._context = replace(context, contract=contract, instances=tuple(instances))

    def _place(self, record: Record, shift: Shift) -> Points:
        assert record.place is not None
        return shift.apply(record.place)

    def _rename(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        self._put([_vouched_for(replace(one, label=str(record.label))) for one in objects])

    def _relabel(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        """Nobody has looked at them, so each stays as sure or as doubtful as it was."""
        old, new = str(record.label), str(record.new_label)
        instances, complete = self._context.instances, self._context.contract.complete
        named = [one for one in instances if same_thing(one.label, old)]
        self._put([replace(one, label=new, relabelled=True) for one in named])
        # A kind stays complete under its new name, unless it has joined another.
        is_alone = all(one in named for one in instances if same_thing(one.label, new))
        kept = [one for one in complete if not (same_thing(one, old) or same_thing(one, new))]
        was_complete = any(same_thing(one, old) for one in complete)
        self._declare_complete([*kept, new] if was_complete and is_alone else kept)

    def _confirm_all(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        label = str(record.label)
        alike = [one for one in self._context.instances if labels_meant([label], [one.label])]
        self._put([replace(one, score=0.0, given=one.given - {Given.LABEL}) for one in alike])
        named = (one if one in alike else replace(one, label=label) for one in objects)
        self._put(list(map(_vouched_for, named)))
        self._declare_complete([*self._context.contract.complete, label])

    def _declare_complete(self, labels: Sequence[str]) -> None:
        contract = self._context.contract
        searched = tuple(dict.fromkeys([*contract.searched, *labels]))
        contract = replace(contract, complete=tuple(labels), searched=searched)
        self._context = replace(self._context, contract=contract)

    def _split(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        one, number = _still(objects[0]), self._last_id + record.number
        first, second = split(one, self._place(record, shift) if record.place else None)
        self._put([_vouched_for(first), _vouched_for(replace(second, id=number))])
        observations = self._context.observations
        copies = (
            replace(seen, instance=number) for seen in observations if seen.instance == one.id
        )
        self._context = replace(self._context, observations=(*observations, *copies))

    def _move(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        self._put([_vouched_for(moved(_still(objects[0]), self._place(record, shift)))])

    def _resize(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        assert record.size is not None
        self._put([_vouched_for(resized(objects[0], record.size))])

    def _drop(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        self._put([], objects)
        ids = set(map(_id, objects))
        kept = tuple(seen for seen in self._context.observations if seen.instance not in ids)
        self._context = replace(self._context, observations=kept)

    def _merge(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        first, ids = objects[0], set(map(_id, objects))
        observations = tuple(
            replace(seen, instance=first.id) if seen.instance in ids else seen
            for seen in self._context.observations
        )
        views = len({seen.frame for seen in observations if seen.instance == first.id})
        # What moves was in one place at a time, so its pieces do not add up to a shape.
        if any(one.moving for one in objects):
            whole = replace(first, moving=True)
        else:
            whole = joined(objects) if len(objects) > 1 else first
        self._put([_vouched_for(replace(whole, views=views))], objects)
        self._context = replace(self._context, observations=observations)

    def _add(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        label, given = str(record.label), {Given.LABEL, Given.PLACE}
        if record.size:
            size, given = np.array(record.size), given | {Given.SIZE}
            error = np.full(3, PLACING_ERROR)
        else:
            size = usual_size(self._context, label)
            error = np.hypot(PLACING_ERROR, _BORROWED_SHARE * size)
        box = Box(self._place(record, shift), size, shift.rotation, self._context.frame)
        if self._is_rebuilt(record.world):
            found = found_as(self._context, label)
            if one := newcomer_at(box, record.alike or (), shift, found):
                raise CrossgateError(f"The scene now has {one.label} {one.id} in that place.")
        number = self._last_id + record.number
        added = Instance(number, label, 1.0, box, tuple(error.tolist()), given=frozenset(given))
        self._put([added])

    def _scale(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        assert record.label and record.metres
        for anchor, one in zip(record.objects, objects, strict=True):
            if one.box.size.max() < _PIECE_SHARE * shift.factor * max(anchor.size):
                raise CrossgateError(
                    f"Only a piece is left of the {anchor.label} that was number {anchor.id}."
                )
        known = KnownLength(record.label, record.metres)
        self._context, factor = scaled_by(self._context, known, *objects[:1])
        self.factor *= factor
        # Those sizes were metres all along.
        sized = (one for one in self._context.instances if Given.SIZE in one.given)
        self._put([replace(i, box=replace(i.box, size=i.box.size / factor)) for i in sized])

    def _edit_rooms(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        from crossgate.structure import editing

        place = self._place(record, shift)
        if record.other_place:
            edit = editing.split_along if record.action == "split-room" else editing.joined
            structure = edit(self._context, place, shift.apply(record.other_place))
        else:
            structure = editing.named(self._context, place, str(record.label))
        self._context = replace(self._context, structure=structure)

    def _front(self, record: Record, objects: list[Instance], shift: Shift) -> None:
        one = objects[0]
        first_seen = (seen.center for seen in self._context.observations if seen.instance == one.id)
        start = next(first_seen, one.box.center) if one.moving else one.box.center
        toward = (self._place(record, shift) - start)[:2]
        if np.linalg.norm(toward) < 1e-6:
            raise CrossgateError(f"The {one.label} cannot face the spot that it stands on.")
        if not one.moving and Given.PLACE not in one.given:
            toward = max(one.box.sides, key=lambda side: side @ toward)
        x, y = (toward / np.linalg.norm(toward)).tolist()
        self._put([replace(one, front=(x, y))])


def found_as(context: Context, label: str) -> list[Instance]:
    """The likely objects of that kind, apart from those that a user added."""
    found = (i for i in context.instances if i.score >= LIKELY and Given.PLACE not in i.given)
    return [one for one in found if same_thing(one.label, label)]


def usual_size(context: Context, label: str) -> Points:
    sizes = [i.box.size for i in context.instances if i.label == label and i.score >= LIKELY]
    if not sizes:
        raise CrossgateError(f"There is no other {label} to take a size from, so give --size.")
    return np.asarray(np.median(sizes, axis=0))


def _id(instance: Instance) -> int:
    return instance.id


def _still(instance: Instance) -> Instance:
    if instance.moving:
        raise CrossgateError(f"The {instance.label} moves, so it has no one place.")
    return instance


def _vouched_for(instance: Instance) -> Instance:
    return replace(instance, score=1.0, given=instance.given | {Given.LABEL})
