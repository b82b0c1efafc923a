"""The one option that a piece of a reply chooses, among the others that it mentions."""

import re
from collections.abc import Iterator

from crossgate.answering.prompt import Form

_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|never|neither|nor|cannot|unlike|than|instead of|rules? out)|n't)"
    r"(?: (?!but\b)[\w']+){0,4} \(?$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"\)?(?::| -| is| seems)? (?:not\b|no\b|wrong|incorrect|ruled out|unlikely)|\)? (?:is|can)n?'t",
    re.IGNORECASE,
)
# "A" and "I" are also words, unless what follows could not follow those.
_LETTER = re.compile(
    r"(?<![\w'/-])(?:(?<=ption )[A-Z]|[B-HJ-Z]|[AI](?! (?!(?:is|or|and|because|since|as)\b)\w))"
    r"(?![\w'-])",
    re.ASCII,
)
ONLY_A_LETTER = re.compile(r"\W*(?:option\W+)?([a-z])\W*", re.IGNORECASE)
_CLAUSE_BREAK = re.compile(
    r"[,;:!\n(—]|\.(?!\d)| - |\s(?:but|because|since|so|and)\s", re.IGNORECASE
)
# What may stand around an option without saying anything else of it.
_GLUE = r"a|an|the|my|your|its|on|to|at|in|of|side|hand|one|just|directly|located|[a-z]+ly|about"
_FRAMING = "i|think|believe|say|it|is|s|are|there|be|would|will|that"
_FILLER = {*_GLUE.split("|"), *_FRAMING.split("|")}
_SAID_TO_BE = re.compile(
    rf".*(?:\b(?:is|are|be|stands?|lies|sits?|appears?|seems?|turn)|'s) (?:(?:{_GLUE}) )*"
)
_IDIOM = re.compile(
    r"^right(?=[,.!] (?:let|I|so|ok)\b)"
    r"|\b(?:you|I|we|that|this|nothing|none|all|what)(?: is| are| seems|'s|'re|(?: will|'ll) be)"
    r" (?:\w+ly )?(?:right|left|back)\b",
    re.IGNORECASE,
)
_ENDS_THE_CLAUSE = re.compile(r"(?:[ -](?:hand|side|one))*(?: (?:of|from|relative|when|as) .*)?\W*")
_COMPARED = re.compile(r"(?<=\w{3})(?:e|e?r|e?st|s)$")


def read_choice(text: str, form: Form, *, is_stated: bool) -> str | None:
    """Its letter. `is_stated` says that `text` was announced as the answer."""
    letters = {choice.letter for choice in form.choices}
    if (bare := ONLY_A_LETTER.fullmatch(text)) and bare[1].upper() in letters:
        return bare[1].upper()
    by_letter = {m[0] for m in _LETTER.finditer(text) if not is_denied(text, *m.span())} & letters
    if by_letter:
        return by_letter.pop() if len(by_letter) == 1 else None
    named = [(letter, span) for letter, span in _named(text, form) if not is_denied(text, *span)]
    if len({letter for letter, _ in named}) != 1:
        return None
    is_chosen = is_stated or any(_is_chosen(text, *span, form.question) for _, span in named)
    return named[0][0] if is_chosen else None


def is_denied(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 60) : start]
    return bool(_DENIED_BEFORE.search(before) or _DENIED_AFTER.match(text, end))


def _named(text: str, form: Form) -> Iterator[tuple[str, tuple[int, int]]]:
    """The longest first, so that "front left" is not also "left"."""
    by_text = {choice.text.casefold(): choice.letter for choice in form.choices if choice.text}
    either = "|".join(map(re.escape, sorted(by_text, key=len, reverse=True)))
    for found in re.finditer(rf"(?<![\w.-])(?:{either})(?![\w-]|\.\d)", text, re.IGNORECASE):
        if letter := by_text.get(found[0].casefold()):
            yield letter, found.span()


def _is_chosen(text: str, start: int, end: int, question: str) -> bool:
    """An option's words are also plain words, so their clause must give them as the answer."""
    before = _CLAUSE_BREAK.split(text[max(0, start - 200) : start])[-1].casefold().lstrip()
    after = _CLAUSE_BREAK.split(text[end : end + 200])[0].casefold()
    if "?" in after or any(idiom.end() == end for idiom in _IDIOM.finditer(text)):
        return False
    if _SAID_TO_BE.fullmatch(before) and _ENDS_THE_CLAUSE.fullmatch(after):
        return True
    # Otherwise it may add nothing to the question's own words, as in "The chair is closest".
    return _stems(f"{before} {after}") <= _stems(question)


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"\w+", text.casefold())) - _FILLER
    return {_COMPARED.sub("", word.replace("near", "clos")) for word in words}
