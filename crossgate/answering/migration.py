"""Constraints as earlier releases wrote them into traces, in today's form."""

from typing import Any

from crossgate.operators import Sectors
from crossgate.query.lexicon import bearing_in
from crossgate.query.selection import ME

_MERGED = {"tally": "count", "parity": "count", "gap": "distance", "side": "direction"}
_MERGED |= {"distance from asker": "distance", "closest": "comparison", "farthest": "comparison"}
_OFFERED_WAS_A_WAY = ("clearance", "open way")
_OFFERED_WAS_ANSWERS = ("parity", "comparison", "place", "whether", "visible")


def migrated(constraint: dict[str, Any]) -> dict[str, Any]:
    """One that is already in today's form is unchanged."""
    fields, objective = dict(constraint), dict(constraint["objective"])
    quantity = objective["quantity"]
    if asker := fields.pop("asker", None):
        moves = [{"turn": asker["turn"]}] if asker.get("turn") else []
        place = {"viewer": asker.get("viewer"), "cues": asker.get("cues", ())}
        fields["frame"] = {"kind": "asker", **place, "moves": moves}
    objective.pop("from_asker", None)
    named = [{"name": name, "definite": quantity != "count"} for name in objective.get("roles", ())]
    things = objective.get("things") or named
    if quantity in ("closest", "farthest"):
        origin, *things = things
        objective["ranking"] = {"by": "distance", "most": quantity == "farthest", "to": origin}
    elif quantity == "distance from asker":
        things = [*things, ME]
    elif quantity == "side":
        objective["sectors"] = Sectors.FOUR_WAYS
    elif quantity == "parity" and not objective.get("offered"):
        objective["answers"] = ("yes", "no") if objective.get("divisor") else ("even", "odd")
    objective |= _in_place_of_offered(quantity, objective.pop("offered", None))
    objective |= {"quantity": _MERGED.get(quantity, quantity), "things": things}
    return fields | {"objective": objective}


def _in_place_of_offered(quantity: str, offered: list[str] | None) -> dict[str, Any]:
    if not offered:
        return {}
    if quantity in _OFFERED_WAS_A_WAY:
        return {"bearing": bearing_in(offered[0])}
    if quantity == "fit":
        return {"bearing": bearing_in("left")}
    return {"answers" if quantity in _OFFERED_WAS_ANSWERS else "offered": offered}
