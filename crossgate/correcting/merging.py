"""Two people's corrections of one scene as one history, which loses none of either's.

It is an observed-remove set (Shapiro et al., 2011): a correction goes only when someone undoes it.
So no common ancestor is needed, and a side that has lost its corrections cannot erase another's.
"""

from collections.abc import Sequence
from typing import NamedTuple

from crossgate.context import Instance
from crossgate.correcting.records import History, Record
from crossgate.operators import Points
from crossgate.vocabulary.names import same_thing

# Each of these sets something else about an object, and leaves it there.
_INDEPENDENT = {"rename", "front", "scale", "move", "resize", "confirm-all"}


def merged(first: History, second: History) -> History:
    """`first` keeps its order and its numbers, and its corrections win any conflict."""
    undone = tuple(dict.fromkeys(first.undone + second.undone))
    gone = set(undone)
    leading = [record for record in first.corrections if record.id not in gone]
    placed = gone | {record.id for record in leading}
    in_second = {record.id: record for record in second.corrections}
    records = list(leading)
    for record in second.corrections:
        if record.id in placed:
            continue
        unseen = [
            other.id
            for other in leading
            if other.id not in in_second or record.id in in_second[other.id].unaware_of
        ]
        number = max(record.number, records[-1].number + 1) if records else record.number
        unaware_of = tuple(dict.fromkeys([*record.unaware_of, *unseen]))
        records.append(record.model_copy(update={"number": number, "unaware_of": unaware_of}))
    return History(corrections=tuple(records), undone=undone)


class Edit(NamedTuple):
    """A correction with what it means in the context at hand."""

    record: Record
    objects: Sequence[Instance]
    """As it found them, or the one that it added."""
    place: Points | None

    def repeats(self, earlier: "Edit") -> bool:
        is_of_the_same = self.record.action == "add" or self._ids == earlier._ids
        return is_of_the_same and self._change == earlier._change

    def conflicts_with(self, earlier: "Edit") -> bool:
        actions = {self.record.action, earlier.record.action}
        if actions == {"scale"}:
            return True
        if actions in ({"relabel"}, {"confirm-all"}):
            return same_thing(str(self.record.label), str(earlier.record.label))
        if actions == {"add"} and self.place is not None:
            (added,) = earlier.objects
            is_there = bool(added.box.contains(self.place[None])[0])
            return is_there and same_thing(added.label, str(self.record.label))
        agree = actions == {"drop"} or (len(actions) == 2 and actions <= _INDEPENDENT)
        return bool(self._ids & earlier._ids) and not agree

    @property
    def _ids(self) -> set[int]:
        return {one.id for one in self.objects}

    @property
    def _change(self) -> object:
        return self.record.model_dump(
            include={"action", "label", "new_label", "place", "other_place", "size", "metres"}
        )
