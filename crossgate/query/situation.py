"""What askers say of their own place, set apart from the question itself.

A statement only narrows down the place, so a clause of it that is not understood leaves more
places open, and misleads about none. A supposition must be understood whole.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crossgate.query.selection import Cue, Stance
from crossgate.query.tokens import Word, bearing_in, purpose_in, words_of
from crossgate.vocabulary.names import labels_meant

ASKS = r"(?:wh(?:at|ich|ere)|how|is|are|am|can|could|will|would|do|does|(?:in|to|on) wh\w+)\b"
_SUPPOSE = (
    r"(?:if|when|while|as|once) i (?:first |just )?(?:am|sit|stand|lie|come|walk in(?:to)?|enter"
    r"|step in(?:to)?|face|were (?:sitt|stand|ly)ing)\b"
)
_OF_THE_ASKER = re.compile(r"^(?:\w+ing|seated|just|about to)\b|\b(?:i|me|my|mine)\b")
# These change the room or the question, or name a moment of the video.
CHANGES = re.compile(
    r"\b(?:ignor|exclud|includ|except|count(?:ing|ed)?\b|suppos|imagin|assum|pretend|if\b|"
    r"remov|add(?:s|ing|ed)?\b|mov(?:e|ed|ing) (?:the|a|my|one)\b|sell|sold|rearrang|replac|"
    r"(?:take|taking|took|give|gave|threw|carr\w+)(?: \w+){0,3} (?:away|out of the room)|"
    r"(?:buy\w*|bought|bring\w*|brought|get|got) (?:\w+ )?(?:more|new|another|in)\b|"
    r"turn\w* (?:a?round|left|right)|then\b|north|south|east|west|seconds?\b|frames?\b|image|"
    r"camera|answer|means?\b|asking|talking about|referring)"
)
_CLAUSE = re.compile(r"[.,;!]|\b(?:while|and (?=there|a |the |my |i |\w+ing)|with|having|but)\b")
_DENIES = re.compile(r"\b(?:no|not|nothing|without|away from|about to|will|going to)\b")
_ARTICLE = r"(?:(?:the|an?|my|some|this|two|three|another|several) )?"
_OBJECT = rf"{_ARTICLE}(?P<name>[a-z]+(?: [a-z]+){{0,5}})"
_STANCES = [
    (stance, re.compile(rf"\b(?:{words}) {_OBJECT}"))
    for stance, words in {
        Stance.ON: r"(?:sit|sitting|seated|standing)(?: down)? (?:on|in)",
        Stance.LYING: r"(?:lie|lying|laying|sleeping)(?: down)? (?:on|in)",
        Stance.FACING: r"facing|face|(?:look|star)(?:ing)? (?:at|out|into|in|through)|watching",
        Stance.BY: r"(?:stand|standing|sit|sitting|seated|am|leaning|crouching) "
        r"(?:by|beside|next to|near|on|against|(?:in )?between)",
        Stance.USING: r"(?:stand|standing|sit|sitting|seated|am) (?:at|in front of|before)|using|"
        r"opening|closing|cleaning|fixing|playing|pushing|picking up|turning o(?:n|ff)|"
        r"(?:writing|cooking|working|drawing)(?: \w+)? (?:on|at)|"
        r"(?:picking|getting|taking|grabbing)(?: \w+){1,4} from",
    }.items()
]
_ENTERS = re.compile(
    r"\b(?:(?:walk|com|cam|step)\w* in(?:to)?(?= the room| the door| through| by| at|$)"
    r"(?: the room)?|enter\w*(?: the room|(?= through| by|$)))(?: (?:through|by) the doors?)?"
)
_BACK_TO = re.compile(rf"\bmy back (?:is )?(?:facing|to|towards?|against) {_OBJECT}")
_ANOTHER_SUBJECT = re.compile(r"(?:there|the|an?|my|some\w*) (?!.*\bi\b).*")
_SENTENCE_END = re.compile(r"(?<=[.!]) (?=\S)")
_SEATS = ("toilet", "piano")


class Situation(NamedTuple):
    question: str
    cues: tuple[Cue, ...] = ()
    is_supposed: bool = False
    """Whether the question puts the asker somewhere, wherever they really are."""


def situations(text: str, *, has_viewer: bool) -> Iterator[Situation]:
    """The ways to part a text into a situation and a question, with the longest question first."""
    *statements, last = _SENTENCE_END.split(spelled_out(text))
    if not all(_is_of_the_asker(one) for one in statements):
        return
    cues = tuple(cue for one in statements for cue in cues_in(one))
    if statements and not (cues or has_viewer):
        return  # Nothing shows that they are about a place at all.
    yield Situation(last, cues)
    if found := re.fullmatch(rf"({_SUPPOSE}.*), ({ASKS}.*)", last):
        yield from _supposing(found[1], found[2])
    elif found := re.fullmatch(rf"(.*?),? ({_SUPPOSE}.*)", last):
        yield from _supposing(found[2], found[1])
    elif (found := re.fullmatch(rf"(.*), ({ASKS}.*)", last)) and _is_of_the_asker(found[1]):
        for whole in _supposing(found[1], found[2]):
            yield Situation(whole.question, (*cues, *whole.cues))
    elif found := re.fullmatch(rf"from (the [a-z ]{{1,40}}?),? ({ASKS}.*)", last):
        yield Situation(f"{found[2].rstrip('?')} from {found[1]}")
        yield from _from_a_place(found[1], found[2])
    elif found := re.fullmatch(r"(.*) (?:as seen )?from (the [a-z ]{1,40})\??", last):
        yield from _from_a_place(found[2], found[1])
    elif found := re.fullmatch(r"(.*?),? ((?:when|while) (?:sitt|stand|ly|enter)ing .*)", last):
        yield from _supposing(found[2], found[1])


def _from_a_place(place: str, question: str) -> Iterator[Situation]:
    """Only a door and a seat say which way someone there faces."""
    name = place.removeprefix("the ")
    if name in ("door", "doorway") or labels_meant(("sofa", "chair", "bed"), [name]):
        stance = Stance.ENTERING if name.startswith("door") else Stance.ON
        if any(word.symbol in ("SIDE", "SIDE_OF", "WHICH_SIDE") for word in words_of(question)):
            yield Situation(question, (Cue(stance=stance, name=name),), True)


def spelled_out(text: str) -> str:
    return re.sub(r"\bi'?m\b", "i am", text).replace("i'd ", "i would ")


def _is_of_the_asker(statement: str) -> bool:
    return bool(_OF_THE_ASKER.search(statement) and not CHANGES.search(statement))


def _supposing(premise: str, question: str) -> Iterator[Situation]:
    clauses = [one for one in _CLAUSE.split(premise.rstrip("?")) if one.strip()]
    cues = [list(cues_in(clause)) for clause in clauses]
    if all(cues) and not CHANGES.search(premise.removeprefix("if ")):
        yield Situation(question, tuple(cue for own in cues for cue in own), True)


def cues_in(statement: str) -> Iterator[Cue]:
    for clause in (one.strip() for one in _CLAUSE.split(statement)):
        if _DENIES.search(clause):
            continue
        if _ENTERS.search(clause):
            yield Cue(stance=Stance.ENTERING, name="door")
        elif found := _BACK_TO.search(clause):
            if name := _first_name(found["name"]):
                yield Cue(stance=Stance.BESIDE, name=name, bearing=180)
            continue
        stances = list(_stances(clause))
        yield from stances
        yield from _sides(words_of(clause))
        if not stances and (name := purpose_in(clause)) and name != "door":
            yield Cue(stance=Stance.ON if name in _SEATS else Stance.USING, name=name)


def _stances(clause: str) -> Iterator[Cue]:
    for stance, pattern in _STANCES:
        found = pattern.search(clause)
        if not found or _ANOTHER_SUBJECT.fullmatch(clause[: found.start()]):
            continue
        if name := _first_name(found["name"]):
            if found[0].startswith(("sitting in front", "standing in front", "seated in front")):
                stance = Stance.USING
            is_seat = stance is Stance.USING and found[0].startswith("using") and name == "toilet"
            yield Cue(stance=Stance.ON if is_seat else stance, name=name)


def _first_name(text: str) -> str | None:
    words = [word for word in words_of(text) if word.symbol not in ("LOOK", "THE", "A")]
    if not words or words[0].symbol != "NAME":
        return None
    return re.split(r" (?:facing|looking|watching|reading|i|so|for)\b", words[0].text)[0]


def _sides(words: list[Word]) -> Iterator[Cue]:
    """As in "there is a lamp on my left" and "on my left is a lamp"."""
    words = [
        one for one in words if one.symbol not in ("IS", "THERE", "FILLER", "THE", "A", "LOOK")
    ]
    close = any(word.symbol == "IN_REACH" for word in words)
    for place, word in enumerate(words):
        other = words[place - 1] if place else words[min(1, len(words) - 1)]
        if word.symbol == "SIDE" and other.symbol == "NAME":
            bearing = bearing_in(word.text)
            yield Cue(stance=Stance.BESIDE, name=other.text[-80:], bearing=bearing, close=close)
