"""Moments and intervals, as questions give them."""

import re

from crossgate.query.constraint import END, START, Moment

Interval = tuple[Moment, Moment]

_NUMBER = r"\d{1,6}(?:\.\d{1,20})?"
_CLOCK = r"\d{1,3}:[0-5]\d(?:\.\d{1,3})?"
_SECONDS = r" ?(?:seconds?|secs?|s)"
_VIDEO = r"(?:the|this) (?:whole |entire )?(?:video clip|video|clip|recording)"
_PICTURE = r"(?:image|picture|pic|photo|figure|view)"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
MOMENT = (
    rf"(?:(?:t|time) ?= ?{_NUMBER}(?:{_SECONDS})?|{_CLOCK}|{_NUMBER}{_SECONDS}"
    rf"|{_PICTURE} #?\d{{1,4}}|the (?:{'|'.join(_ORDINALS)}|last) {_PICTURE}"
    r"|frame \d{1,6} of \d{1,6}"
    rf"|the (?:start|beginning|end|first frame|last frame)(?: of {_VIDEO}|(?! of )))(?![\w/])"
)
_INTERVAL = re.compile(
    rf"\b(?:between|from) (?:source pose timestamps )?(?P<start>{MOMENT}|{_NUMBER}) "
    rf"(?:and|to|until) (?P<end>{MOMENT})"
    rf"|\b(?:in|during|over) the first (?P<first>{_NUMBER}{_SECONDS})\b"
    r"|\bfrom (?:start|beginning) to (?:end|finish)\b"
    rf"|\b(?:during|over|throughout) {_VIDEO}\b"
    rf"|\b(?:at|around|in(?= frame| the \w+ frame| (?:the \w+ )?{_PICTURE})) (?P<at>{MOMENT})"
    r"|\b(?:from the (?:view ?point|perspective|point of view|view) (?:of|(?:presented |shown )?in)"
    rf"|(?:as seen )?from(?= (?:the \w+ )?{_PICTURE})"
    r"|(?:when (?:(?:i|you) )?|^(?:i|you) )(?:(?:am|are|was|were) )?(?:took|take|taking))"
    rf" (?P<view>{MOMENT})"
    rf"|^(?P<heading>{_PICTURE} #?\d{{1,4}})(?=[:,])"
)


def moment_in(text: str) -> Moment:
    """`text` is a number of seconds, or matches `MOMENT`."""
    if frame := re.fullmatch(r"frame (\d+) of (\d+)", text):
        place, count = map(int, frame.groups())
        if not 1 <= place <= count > 1:
            raise ValueError("there is no such frame")
        return Moment(value=(place - 1) / (count - 1), clock="share")
    numbers = [float(number) for number in re.findall(_NUMBER, text)]
    if re.search(_PICTURE, text) and not text.startswith("the last"):
        number = numbers[0] if numbers else _ORDINALS.index(text.split()[1]) + 1
        return Moment(value=number, clock="picture")
    if not numbers:
        return END if re.match("the (?:end|last)", text) else START
    return Moment(value=numbers[0] if len(numbers) == 1 else 60 * numbers[0] + numbers[1])


def take_interval(text: str) -> tuple[str, Interval | None]:
    """The text without its first mention of time, and that time."""
    match = _INTERVAL.search(text)
    if match is None:
        return text, None
    if match["start"]:
        interval = moment_in(match["start"]), moment_in(match["end"])
    elif at := match["at"] or match["view"] or match["heading"]:
        interval = moment_in(at), moment_in(at)
    else:
        interval = START, moment_in(match["first"]) if match["first"] else END
    viewer = " from the camera" if match["view"] else ""
    return (text[: match.start()].rstrip() + viewer + text[match.end() :]).lstrip(" ,.:"), interval
