"""Whether "the bedroom" can mean the whole scene, which may otherwise be a flat."""

import re

from crossgate.context import LIKELY, Context
from crossgate.skills.evidence import Obstacle, Refusal
from crossgate.vocabulary.names import labels_meant
from crossgate.vocabulary.tables import ROOMS

# A word after it may be the noun, as in "the kitchen counter".
_NAMED = re.compile(
    rf"\b(?:the|my|this|our) ({'|'.join(ROOMS)})(?='s| (?:is|are|have|has|in)\b|[?,.!]|$)(?!.*\. )"
)


def as_the_room(text: str) -> tuple[str, str] | None:
    """The question with "the room" for the one room that it names, and that name."""
    found = _NAMED.findall(text)
    return (_NAMED.sub("the room", text), found[0]) if len(found) == 1 else None


def require_only(context: Context, room: str) -> None:
    labels = {one.label for one in context.instances if one.score >= LIKELY}
    if not labels_meant(ROOMS[room]["has"], labels) or labels_meant(ROOMS[room]["lacks"], labels):
        raise Refusal(Obstacle.NOT_FOUND, f"it is not known which part of the scene is the {room}")
