"""Why someone asks, which is no part of what they ask."""

import re

from crossgate.query.situation import ASKS, CHANGES, cues_in, spelled_out
from crossgate.query.tokens import lengths_in
from crossgate.vocabulary.names import COMMON_THINGS, labels_mentioned

_MOTIVE = re.compile(
    r"(?:i am|we are|we're|i|we) (?:just )?(?:\w+ing|new|want|need|plan|would like)\b"
    r"|(?:a|my) \w+ is (?:coming|staying|visiting)"
)
_NO_MOTIVE = re.compile(
    r"\d|\b(?:not|no|only|other|another|different|next door|upstairs|downstairs|instead|mean\w*"
    r"|stand\w*|sit\w*|fac\w+|look\w* at|left|right|behind)\b|n't"
)
_FITS_IT = re.compile(r"\bit (?:fit|go|through)\b|\b(?:fit|enough for|room for) it\b")


def without_motive(text: str) -> str | None:
    """The question in "I'm shopping for sheets. How wide is the bed?", or None if it has none.

    A motive is the asker's own, and says nothing of a number, a place or a change to the room.
    """
    text = spelled_out(text)
    found = re.fullmatch(rf"(?P<motive>[^?]*?)(?:[.!,:]| -)(?: so,?)? (?P<asked>{ASKS}.*)", text)
    found = found or re.fullmatch(rf"(?P<asked>{ASKS}[^?]*\?) (?P<motive>[^?]*)", text)
    if found and (fitted := _with_its_size(found["motive"], found["asked"])):
        return fitted
    if not found or not _MOTIVE.match(motive := found["motive"]):
        return None
    says_more = CHANGES.search(motive) or _NO_MOTIVE.search(motive) or any(cues_in(motive))
    points_back = re.search(
        r"\b(?:it(?! (?:from|to walk))|they|them|that one|there\?)", found["asked"]
    )
    things = labels_mentioned(
        " ".join(re.findall(r"\b(?:the|my|our) (\w+)", motive)), COMMON_THINGS
    )
    return None if says_more or points_back or things else found["asked"]


def _with_its_size(statement: str, question: str) -> str | None:
    """As in "I found a desk that is 140 cm wide. Will it fit between the bed and the door?"."""
    lengths, is_new = lengths_in(statement), re.search(r"\ban? ", statement)
    if len(lengths) == 1 and is_new and not CHANGES.search(statement) and _FITS_IT.search(question):
        return re.sub(r"\bit\b", f"a {lengths[0]} load", question, count=1)
    return None
