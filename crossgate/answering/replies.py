"""What a VLM's reply is taken to mean. One that could mean two things is unreadable."""

import re

from crossgate.answering.prompt import Form
from crossgate.answering.reply_choices import ONLY_A_LETTER, is_denied, read_choice
from crossgate.answering.reply_numbers import AMOUNT, read_number
from crossgate.vlm.reasoning import split_reasoning

_MARKUP = re.compile(r"\\(?:text\w{0,4}|math\w{0,4})\{([^{}]{0,200})\}|[*`$]|\\[()\[\],; ]")
_TYPOGRAPHY = str.maketrans("\u2019\u2212\u2013", "'--")
# The full-width forms of ASCII, which a model writes among Chinese.
_TYPOGRAPHY |= {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_COUNTERFACTUAL = re.compile(r"\bif (?:it|that) were\b(?:[^.;\n]|\.\d){0,300}", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(r"\b(?:wait|actually|correction|on second thought)\b", re.IGNORECASE)
_REST = r"[\s:=]{0,20}+(?!(?:\w+ly )?not\b)(?=([^\n]{1,300}))"
# The firmest kind of statement first. Of one kind the last counts, as a model may change its mind.
_STATED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\\boxed\{([^{}]{1,300})\}|<answer>([^<]{1,300})",
        rf"\bfinal (?:answer|estimate|count|choice)(?: is| would be|:){_REST}",
        rf"(?<!if the )\b(?:answer|correct (?:option|choice))\"?(?: is| (?:would|must) be|:){_REST}"
        r"|\b((?-i:[A-Z]))\)? is (?:the )?(?:best|correct|right) (?:answer|option|choice)"
        rf"|\bI(?:'ll|'d| will| would)? (?:choose|pick|select|go with){_REST}",
    )
]
_FORMULA = re.compile(r"\w\s?[<>]\s?\w|\\(?:[lg]eq?|frac|sqrt|times|cdot)\b")
_CONCLUDED = re.compile(
    r"(?:(?<=[.,;!\n])\s?(?:so|therefore|thus|hence)\b|\btotal(?: of\b| is\b|:)|\bthat makes\b)"
    rf"{_REST}"
    r"|(\w{1,12}(?: \w{1,20})? (?:in (?:total|all)|altogether))\b",
    re.IGNORECASE,
)
_GROUNDS = re.compile(r"[.;!](?:\s|$)|,? (?:because|since|given|as (?:the|it|seen|shown))\b|, wh")
_UNSURE = re.compile(
    r"\b(?:can(?:not|'t)|(?:unable|hard|difficult|impossible|not possible) to) (?:be )?(?:\w+ly )?"
    r"(?:tell|told|say|determine|measure|judge)|\b(?:unclear|unknown|unsure|not (?:sure|clear))\b"
    r"|(?:n't|not) know\b|\b(?:not enough|insufficient) |\bno (?:idea|clue|way (?:to|of))\b",
    re.IGNORECASE,
)
_GUESSED = re.compile(
    r"\b(?:but|however|(?:al)?though|I(?:'d| would)? (?:estimate|guess|say)|likely|probably)\b",
    re.IGNORECASE,
)


def read_reply(reply: str, form: Form) -> str | None:
    """The reply as a prediction, or None if it gives no single answer of the wanted kind."""
    reply = split_reasoning(reply).answer
    if not (form.choices or form.numeric):
        return (_last(_STATED[0], reply) or reply).strip() or None
    text = _MARKUP.sub(lambda found: found[1] or " " * found[0].startswith("\\"), reply)
    text = _COUNTERFACTUAL.sub("", text.translate(_TYPOGRAPHY)).strip()
    answer = _answer_in(text, form)
    *before, afterthought = _SECOND_THOUGHT.split(text)
    is_doubted = before and _answer_in(afterthought.strip(" ,"), form) not in (None, answer)
    return None if is_doubted else answer


def _answer_in(text: str, form: Form) -> str | None:
    def read(part: str, *, is_stated: bool = False) -> str | None:
        if form.choices:
            return read_choice(part, form, is_stated=is_stated)
        return read_number(part.casefold(), form.unit, form.counted)

    if (stated := _stated_in(text)) is not None:
        return read(stated, is_stated=True)
    concluded = _last(_CONCLUDED, text)
    if found := concluded and read(_GROUNDS.split(concluded)[0]):
        return found
    # An answer by itself, with its grounds after it. A numbered or lettered list is no such thing.
    head = _GROUNDS.split(text.partition("\n")[0])[0]
    is_bare = ONLY_A_LETTER.fullmatch(head) or AMOUNT.fullmatch(head.casefold())
    is_a_list = re.match(r"1[.)] \w", text) or re.search(r"\n\W{0,20}[A-Z][.):] ", text)
    if is_bare and not is_a_list and not (form.choices and is_denied(text, 0, len(head))):
        return read(head)
    return None if _UNSURE.search(text) and not _GUESSED.search(text) else read(text)


def _stated_in(text: str) -> str | None:
    """A model may box a step of its working too, which is no answer if it is a formula."""
    statements = filter(None, (_last(pattern, text) for pattern in _STATED))
    claims = (_GROUNDS.split(one)[0] for one in statements)
    return next((one for one in claims if not _FORMULA.search(one)), None)


def _last(pattern: re.Pattern[str], text: str) -> str | None:
    found = [match[match.lastindex or 0] for match in pattern.finditer(text)]
    return found[-1].strip() if found else None
