"""What is said around a question: where the asker is, what they do, and how they want it measured.

Every clause is either used, or is known only to set the scene. Any other might change the answer.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from crossgate.query.constraint import (
    AskerFrame,
    CameraFrame,
    Compass,
    FacingFrame,
    Moment,
    ObjectFrame,
    ReferenceFrame,
)
from crossgate.query.lengths import metres_of
from crossgate.query.lexicon import Word, bearing_in, purpose_in
from crossgate.query.noun_phrases import NO_NOUNS
from crossgate.query.options import sector_named
from crossgate.query.selection import Cue, Move, Stance, Viewer
from crossgate.vocabulary.names import labels_meant, labels_mentioned

SETTINGS = {"UNIT", "RULE", "SURFACES", "CENTRES"}
"""These hold for the question, whichever sentence has them."""

_NOUN = r"(?:(?:THE|A|NUMBER|OTHER|LOOK|DEGREE|ORDINAL) )*NAME (?:NUMBER )?"
_BREAKS = {"COMMA", "AND", "WITH", "IF"}
_GLUE = {*_BREAKS, "I", "IS", "THERE", "HAVE", "FOR", "POLITE", "FILLER", "STAY", "HERE", "FILM"}
_OF_MY_PLACE = {"THERE", "SIDE", "SIDES", "ME", "IN_REACH", "AT_HAND", "UNDERFOOT"}
_SETS_NO_SCENE = {*SETTINGS, "LENGTH", "TWO_LENGTHS", "WITHIN", "ONLY", "BESIDES", "COMPASS"}
_SETS_NO_SCENE |= {"COUNT", "CAMERA", "VIEW", "TURN", "STEP"}
# What someone is doing or wishes to do, as opposed to what has been done.
_ACTIVITY = re.compile(
    r"(?:(?:i|we) (?:am|are) (?:\w+ly |also |just |now |still |up )?)?(?:\w+ing|seated|about to)\b"
    r"|(?:i|we) (?:am|are) (?:new|in|on|at|against)\b|(?:i|we) (?:want|need|plan|would like)\b"
    r"|(?:i )?(?:can |just )?(?:see|smell|hear|feel|stare|wait|ponder)\b"
    r"|(?:i )?(?:just )?(?:finished|closed|opened|woke|(?:put down|dropped|hung|placed?) my)\b"
    r"|(?:a|my) \w+ is (?:coming|staying|visiting)\b"
)
_CHANGES_THE_QUESTION = (
    r"ignor|exclud|includ|disregard|skip|omit|forg[eo]t|treat|consider|ask|refer|mean"
    r"|answer(?!ing)|(?:talk|think)\w* (?:of|about) (?:the|just)|measur|units?\b|metric|imperial"
    r"|instead|upstairs|downstairs|next door|seconds?\b|frames?\b|image"
)
_CHANGES_MY_PLACE = (
    r"(?<!my )turn(?!(?:ing)? (?:on|off)\b)|spin|rotat|step|backing|pacing"
    r"|walk(?!\w* (?:in|to|by|and|out))"
    r"|going(?! to| out)|shoulder|sideways|upside|back to it"
    r"|(?:look|fac|lean|head)\w* (?:to )?(?:my |the )?(?:left|right|back|behind)"
)
_CHANGES_THE_ROOM = (
    r"add|remov|rearrang|replac|swap|clearing|mov\w+ (?!next|in\b|out\b|house)|sold|took (?!from)"
    r"|gave|gone|threw|bought|brought|broke|missing|(?:was|were|been|got) \w+(?:ed|en|wn)\b"
    r"|(?!closed|opened)\w{3,}ed (?:the|an?|two|three|out|away)\b"
)
_CHANGES = re.compile(rf"\b(?:{_CHANGES_THE_QUESTION}|{_CHANGES_MY_PLACE}|{_CHANGES_THE_ROOM})")
_HARMLESS = (
    r"having|organi|adjust|water|wash|read|wip|dust|check|search|pulling(?! out| away)|touch"
    r"|inspect|tidy|paint|empt|fill|reach|look"
)
# What a verb is done to, or all that follows one that puts something somewhere.
_DONE_TO = re.compile(
    r"\b(?:putt?|plac|sett|hang|stack)\w* .*"
    rf"|\b(?!{_HARMLESS})(?:\w+ing|(?<!next )(?<!st )to(?! see| use| open| water))"
    r"(?: out| away| up| rid of)?"
    r"(?: (?!(?:on|in|at|by|to|of|with|from|near|behind|between)\b)\w+){1,4}"
)
_ANY_THING = ("furniture", "everything", "stuff")
_SEATS = ("toilet", "piano")


@dataclass
class Situation:
    """It grows as the words around a question are read."""

    cues: list[Cue] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    settings: list[Word] = field(default_factory=list)
    fixed: FacingFrame | ObjectFrame | None = None
    """By a compass, or by an object's own point of view."""
    north: Compass | None = None
    """The point of the compass that the asker or the camera faces."""
    has_camera: bool = False
    is_supposed: bool = False
    """Whether it puts the asker somewhere, wherever they really are."""
    handled: list[str] = field(default_factory=list)
    """What something is being done to, or is said of."""

    @property
    def must_be_used(self) -> bool:
        return bool(self.is_supposed or self.fixed or self.north or self.has_camera)

    @property
    def standing_at(self) -> list[str]:
        return [cue.name for cue in self.cues if cue.stance in (Stance.BY, Stance.ON)]

    def frame(self, viewer: Viewer | None, at: Moment | None) -> ReferenceFrame:
        """At an instant of the video, whoever speaks holds the camera."""
        # A compass gives only the heading, so the asker may still say where they stand.
        is_oriented = self.fixed and self.fixed.compass and len(self.cues) == 1 and self.standing_at
        has_own = self.moves or (self.cues and not is_oriented)
        if sum(map(bool, (self.fixed, has_own, at))) > 1:
            raise ValueError("the viewpoint is given in two ways")
        if self.has_camera and not at:
            raise ValueError("the camera has no one place")
        if self.fixed or at:
            return self.fixed or CameraFrame(at=at, compass=self.north)  # type: ignore[arg-type]
        viewer = None if self.is_supposed else viewer
        cues = () if viewer else tuple(self.cues)
        return AskerFrame(viewer=viewer, cues=cues, moves=tuple(self.moves), compass=self.north)

    def bears_on(self, names: Sequence[str]) -> bool:
        """Whether something is being done to these things."""
        return any(labels_mentioned(text, [*names, *_ANY_THING]) for text in self.handled)

    def take(
        self, words: Sequence[Word], *, is_premise: bool = False, is_whole: bool = False
    ) -> None:
        """A sentence, or a premise in the question's own. Raises `ValueError` if it may matter."""
        first = next((one for one in words if one.symbol not in ("POLITE", "COMMA")), None)
        if first and first.symbol in ("IS", "DOES", "CAN") and "NAME" in dict(words):
            raise ValueError("that is another question")
        is_supposed = bool(first and first.symbol == "IF" and first.text not in ("after", "then"))
        known, fixed = len(self.cues), self.fixed
        unread = self._unread(list(words))
        is_placed = len(self.cues) > known
        if is_placed and not is_supposed and re.search(r"\b(?:i was|we were)\b", _text(words)):
            raise ValueError("that is where the asker was, and may no longer be")
        self.is_supposed |= is_placed and (is_supposed or is_premise)
        is_of_the_asker = is_placed or bool(re.search(r"\b(?:i|me|my|mine)\b", _text(words)))
        is_of_the_asker |= any(_ACTIVITY.match(_text(clause)) for clause, _ in unread)
        is_whole |= self.fixed != fixed
        for clause, rest in unread:
            # Next to the question, "going round the fridge" says how it is to be measured.
            is_bound = (
                is_whole
                or is_supposed
                or (is_premise and clause[0].symbol not in ("I", "A", "POLITE"))
            )
            if is_bound or not _sets_the_scene(clause, rest, is_of_the_asker):
                raise ValueError("a clause that may matter is not understood")
            told = [one for one in clause if one.symbol not in ("USES", "FACES", "POSTURE")]
            self.handled += _DONE_TO.findall(_text(told))
            if _is_news(clause):
                self.handled.append(_text(clause))
            name = purpose_in(_text(clause))
            has_premise = any(one.symbol not in _GLUE for one in clause if one not in rest)
            if name and name != "door" and not has_premise:
                self._add(Stance.ON if name in _SEATS else Stance.USING, name)

    def _unread(self, words: list[Word]) -> list[tuple[list[Word], list[Word]]]:
        """Each clause that the premises do not cover, with those of its words that they do not."""
        clauses: list[tuple[list[Word], list[Word]]] = [([], [])]
        while words:
            clause, rest = clauses[-1]
            symbols = "".join(f"{one.symbol} " for one in words)
            count = self._read_premise(symbols, words, clause)
            if not count and words[0].symbol in _BREAKS:
                clauses.append(([], []))
            elif count or clause or words[0].symbol not in ("POLITE", "FILLER"):
                clause += words[: count or 1]
                rest += [] if count or words[0].symbol in _GLUE else words[:1]
            words = words[count or 1 :]
        return [pair for pair in clauses if pair[1]]

    def _read_premise(self, symbols: str, words: list[Word], before: list[Word]) -> int:
        """How many of the first words one premise takes."""
        subject = next((one for one in before if one.symbol not in _GLUE - {"I", "THERE"}), None)
        is_mine = subject is None or subject.symbol == "I" or _ACTIVITY.match(_text(before))
        if any(one.symbol == "NOT" or one.text.startswith("no ") for one in (*before, words[0])):
            return 0
        for pattern, read, needs in _PREMISES:
            is_direct = all(one.symbol in _GLUE for one in before)
            fits = {"any": True, "mine": is_mine, "direct": is_mine and is_direct}[needs]
            # With no subject, "in the mirror" or "on the desk" may say where something else is.
            is_loose = read is Situation._stand and not before and words[0].text in ("on", "in")
            if (
                fits
                and not is_loose
                and (found := re.match(pattern.replace("<noun>", _NOUN), symbols))
            ):
                taken = words[: found[0].count(" ")]
                if read(self, taken) is not False:
                    return len(taken)
        return 0

    def _add(self, stance: Stance, name: str, **more: object) -> None:
        if self.moves:
            raise ValueError("a place is described after a move")
        self.cues.append(Cue.model_validate({"stance": stance, "name": name[-80:], **more}))

    def _stand(self, words: list[Word]) -> bool:
        posture, where = _said(words, "POSTURE"), _said(words, "RELATION", "SIDE_OF", "BETWEEN")
        (name, *_), stance = _nouns(words), Stance.BY
        if where in ("on", "in") and not posture.startswith("lean"):
            stance = Stance.LYING if re.match("l[aiy]|sleep", posture) else Stance.ON
        elif where == "before" or where.endswith("front of") or (where, posture[:2]) in _AT_WORK:
            stance = Stance.USING
        elif not re.fullmatch(r"on|at|by|beside|next to|near.*|against|.*between", where):
            return False
        self.is_supposed |= posture in ("sit down", "lie down")
        self._add(stance, name)
        return True

    def _act(self, words: list[Word]) -> None:
        name = _nouns(words)[0]
        if words[0].symbol == "AWAY":
            return self._add(Stance.BESIDE, name, bearing=180)
        # Whoever turns to face a thing no longer has the heading that a viewer gives.
        self.is_supposed |= bool(re.match(r"turn\w* to|face$", words[0].text))
        self.handled += [name] if words[0].text in ("pushing", "picking up") else []
        using = Stance.ON if name == "toilet" and words[0].text == "using" else Stance.USING
        return self._add(Stance.FACING if words[0].symbol == "FACES" else using, name)

    def _from(self, words: list[Word]) -> bool:
        """A door and a seat say which way someone there faces."""
        name = _nouns(words)[0]
        if not words[0].text.endswith("from") or NO_NOUNS.search(name):
            return False
        if name in ("door", "doorway"):
            self._add(Stance.ENTERING, name)
        else:
            is_seat = labels_meant(("sofa", "chair", "bed"), [name])
            self._add(Stance.ON if is_seat else Stance.BY, name)
        return True

    def _have_beside(self, words: list[Word]) -> None:
        bearing, close = bearing_in(_said(words, "SIDE")), bool(_said(words, "IN_REACH"))
        self._add(Stance.BESIDE, _nouns(words)[0], bearing=bearing, close=close)

    def _move(self, words: list[Word]) -> None:
        (symbol, text), degrees = words[0], re.search(r"(\d+) degrees", words[0].text)
        way = bearing_in(re.sub(r"^\w+", "", text))
        if symbol == "STEP":
            move = Move(metres=metres_of(text)[0], bearing=way or 0)
        elif degrees and (way in (90, -90) or degrees[1] == "180"):
            move = Move(turn=int(degrees[1]) * (-1 if way == -90 else 1))
        elif degrees:
            raise ValueError("it does not say which way the turn is")
        else:
            move = Move(turn=180 if re.search("other|opposite", text) else way or 0)
        self.moves.append(move)

    def _fix(self, frame: FacingFrame | ObjectFrame) -> None:
        if self.fixed:
            raise ValueError("the viewpoint is given in two ways")
        self.fixed = frame

    def _orient(self, words: list[Word]) -> None:
        compass, names = Compass(sector_named(_said(words, "COMPASS"))), _nouns(words)
        if len(names) == 2:
            is_origin_first = words[0].symbol in ("COMPASS", "FROM", "BEARING")
            origin, toward = names if is_origin_first else names[::-1]
            self._fix(FacingFrame(origin=origin, toward=toward, compass=compass))
        elif words[0].symbol != "FACES":
            self._fix(ObjectFrame(of=names[0], compass=compass))
        else:
            self.north = compass
            self.cues += [Cue(stance=Stance.FACING, name=name) for name in names]

    def _hold_the_camera(self, words: list[Word]) -> None:
        self.has_camera = True

    def _set(self, words: list[Word]) -> None:
        self.settings += words


_AT_WORK = (("at", "si"), ("at", "se"))
# Each pattern of symbols, what it says, and whether it must be said of the asker, and at once.
_PREMISES: list[tuple[str, Callable[[Situation, list[Word]], object], str]] = [
    ("(?:UNIT|RULE|SURFACES|CENTRES) ", Situation._set, "mine"),
    ("(?:TURN|STEP) ", Situation._move, "direct"),
    ("ENTER ", lambda said, _: said._add(Stance.ENTERING, "door"), "mine"),
    (
        "<noun>(?:IS |FILLER |POSTURE )*COMPASS (?:OF|FROM) <noun>|COMPASS OF <noun>IS <noun>"
        "|FROM <noun>COMMA <noun>IS COMPASS |<noun>(?:IS )?FACES COMPASS "
        "|BEARING FROM <noun>TO <noun>(?:IS |AS )COMPASS |COMPASS IS BEARING FROM <noun>TO <noun>"
        "|FACES (?:<noun>COMMA WHICH IS )?COMPASS ",
        Situation._orient,
        "any",
    ),
    (
        "(?:FROM (?:THE VIEW OF )?)?(?:THE )?CAMERA (?:POSSESSIVE VIEW )?",
        Situation._hold_the_camera,
        "direct",
    ),
    (
        "(?:FROM|RELATION) (?:<noun>POSSESSIVE VIEW |THE VIEW OF <noun>)",
        lambda said, words: said._fix(ObjectFrame(of=_nouns(words)[0])),
        "direct",
    ),
    ("FROM <noun>", Situation._from, "direct"),
    ("POSTURE (?:FILLER |COMMA )?(?:RELATION|SIDE_OF|BETWEEN) <noun>", Situation._stand, "mine"),
    ("(?:RELATION|SIDE_OF|BETWEEN) <noun>", Situation._stand, "direct"),
    ("(?:FACES|AWAY|USES) (?:COMMA )?<noun>", Situation._act, "mine"),
    (
        "<noun>(?:IS |FILLER )*SIDE (?:IN_REACH )?|SIDE (?:IS |THERE )+<noun>",
        Situation._have_beside,
        "any",
    ),
]


def _said(words: Sequence[Word], *symbols: str) -> str:
    return next((one.text for one in words if one.symbol in symbols), "")


def _text(words: Sequence[Word]) -> str:
    return " ".join(one.text for one in words)


def _nouns(words: Sequence[Word]) -> list[str]:
    """With what describes each, but with no article."""
    symbols, nouns = "".join(f"{one.symbol} " for one in words), []
    for found in re.finditer(rf"\b{_NOUN}", symbols):
        own = words[symbols.count(" ", 0, found.start()) : symbols.count(" ", 0, found.end())]
        kept = [one for one in own if one.symbol in ("LOOK", "DEGREE", "ORDINAL", "NAME")]
        nouns.append(_text(kept + [one for one in own[-1:] if one.symbol == "NUMBER"]))
    return nouns


def _is_news(clause: list[Word]) -> bool:
    """Whether it tells of a thing, and not of where that is from the asker."""
    symbols = {one.symbol for one in clause}
    is_told = symbols & {"IS", "HAVE"} and not symbols & _OF_MY_PLACE
    return bool(is_told) and not _ACTIVITY.match(_text(clause))


def _sets_the_scene(clause: list[Word], rest: list[Word], is_of_the_asker: bool) -> bool:
    """Whether it tells what the asker is busy with, or what stands around them."""
    if _CHANGES.search(_text(rest)) or any(one.symbol in _SETS_NO_SCENE for one in rest):
        return False
    if _ACTIVITY.match(_text(clause)):
        return True
    # A thing may only be somewhere, or be there. It may not be something, or do something.
    symbols = " ".join(one.symbol for one in clause)
    says_more = (
        r"^I |(?<!THERE )(?<!SIDE )\bIS (?:NAME$|LOOK|A\b|NOT (?!RELATION))|\b(?:DOES|CAN)\b"
    )
    return is_of_the_asker and not re.search(says_more, symbols)
