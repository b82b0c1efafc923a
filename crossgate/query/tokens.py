"""The words of the grammar. A word that is not listed is part of a name, and is never skipped."""

import re
from functools import cache
from typing import NamedTuple

from crossgate.operators import Amount, Unit
from crossgate.query.constraint import Dimension
from crossgate.query.options import NUMBER_WORDS
from crossgate.query.selection import DEGREES, ORDINALS, SIDES
from crossgate.query.sentence import respelled
from crossgate.query.units import UNIT_PATTERN, unit_spelled
from crossgate.vocabulary.tables import LOOKS, PURPOSES

_NUMBER = rf"(?:\d{{1,6}}(?:\.\d{{1,6}})?|{'|'.join(NUMBER_WORDS)})"
_LENGTH = rf"(?:{_NUMBER} ?|(?:half )?an? )(?!in\b)(?:{UNIT_PATTERN})"
_DEGREE = "|".join(word for words in DEGREES.values() for word in words)
_ROOM = r"(?:room|scene|scan|flat|apartment|studio|place)"
_EXTENT = r"(?:length|width|height|depth)"
_AT = r"(?:(?:to|on|at|in|by|towards?) )?"
_VERY = r"(?:(?:directly|straight|immediately|right|just|somewhere) )?"
_SIDE = (
    r"(?:(?:immediate|direct|far|further) )?"
    r"(?:(?:(?:front|back|rear) )?(?:left|right)(?: (?:front|back|rear|behind)(?! of| me))?"
    rf"|{_NUMBER} o ?'?clock(?: direction| position)?)(?: hand)?(?: side)?"
)
_ENDS = r"(?= ,|$| or | and | odd| even| be | divi| if | when| can | without| from )"
_STAY = r"(?:standing|sitting|seated|facing|looking|lying|located|at|now|currently|right now)"
_WISH = (
    r"(?:if i (?:want|wanted|need|needed|wish|were|was|would like|have|had) |in order |"
    r"i (?:want|need|would like) |to in order )?to"
)
_GO = r"(?:go|walk|move|turn|head|look|face|take|reach|run|step|travel)"
_MUST = r"(?:should|would|do|can|could|must|will|shall) i(?: (?:have|need) to)?"

_COURTESY = (
    r"(?:(?:can|could|would) you (?:please )?)?(?:tell me|let me know|check|work out|find out)"
    r"|do you (?:happen to )?(?:know|think)|i (?:want|need|would like) to know|i wonder|any idea"
    r"|(?:i (?:am|was) )?(?:just )?(?:wondering|curious)|quick question|out of curiosity"
    r"|hey|hi|ok(?:ay)?|so|and"
)
_OR_NOT = (
    r"or not|or is (?:something|anything|it|the view) (?:in the way|blocked|blocking it|hidden)"
    r"|or is (?:it|that) too (?:big|wide|long|tight|narrow)"
)

# The first entry that matches wins, so a phrase comes before any that starts it.
_PHRASES = {
    "WORD": r"(?:side|end|night) (?:tables?|stands?)|(?:tv|coat|rack) stands?|(?:floor|wall"
    r"|ceiling)"
    r" (?:lamps?|mats?|fans?|lights?|clocks?)|(?:front|back) doors?|\w+ of (?:water|drawers)"
    r"|(?:trash|garbage|waste|watering) cans?|white boards?|black boards?|high chairs?|back packs?",
    "TOPIC": r"^(?:look at|consider)",
    "POLITE": rf"(?:^|(?<=, )|(?<=\bso ))(?:{_COURTESY})|(?:{_OR_NOT}|thanks|thank you)(?= ,|$)",
    "TURN": r"(?:if|when|after|once|by) (?:i )?(?:were to )?(?:turn|look|turned|looked|turning"
    r"|looking)"
    r"(?: my head)? (?:all the way )?(?:around|back(?:wards?)?|behind me|(?:to )?(?:my |the )?"
    r"(?:left|right)(?:wards?)?|(?:straight )?(?:ahead|forwards?))",
    "STAY": rf"(?:from |at )?(?:where|the (?:direction|way)) i (?:am(?: {_STAY}){{0,2}}|stand|sit)"
    r"|from (?:here|my (?:current )?(?:position|seat|spot|location|place))"
    r"|without (?:necessarily |having to )?(?:turning(?: my head| around)?|mov(?:e|ing)"
    r"(?: my head| much| far)?|getting up|standing up)",
    "WHICH_WAY": rf"(?:(?:in|to|towards?) )?(?:which|what) (?:direction|way|side)(?: {_MUST} {_GO}"
    rf"(?: my head)?(?: to(?= if| to| in order|$)| in(?= if| to)| towards?(?= if| to| ,|$)"
    rf"| to(?= ,|$))?)"
    rf"|(?:how|where) {_MUST} (?:go|walk|move|turn|head)",
    "HOW_TO_GET": r"how (?:do|can|should) i (?:access|get to|reach)",
    "WHICH_SIDE": r"(?:(?:in|on|to|at) )?(?:which|what) (?:direction|way|side)(?: of me)?"
    r"|what(?= is the direction of)",
    "PURPOSE": rf"{_WISH} (?:{'|'.join(PURPOSES.values())})(?= ,|$| which| what| where| how"
    rf"| in wh)",
    "GOAL": rf"{_WISH} (?:(?:go|get|walk|head|move) (?:over )?(?:to|towards?|into)|use|open|close"
    rf"|see|"
    r"access|reach|find|take|grab|get|pick up|play|watch|check|clean|empty|face|fetch|touch|water|"
    r"look (?:at|in|into|out(?: of| through)?|through)|(?:sit|lie|lay|sleep|rest)(?: down)? "
    r"(?:on|in|at)|(?:get|take|grab|pick|fetch) (?:\w+ ){1,3}from|wash my hands? (?:in|at)|"
    r"(?:throw|put|place|drop|dump) (?:\w+ ){1,4}(?:in|into|on)|(?:turn|switch) (?:on|off)"
    r"|write on|work (?:on|at)|exit through|draw)",
    "CAN_WALK": r"(?:can|could) i (?:still )?(?:keep )?(?:walk|move|go|step)(?:ing)?"
    r"(?: any)?(?: further)?",
    "CAN_SEE": r"(?:can|could|do|will|would) (?:i|we|one|someone|you(?= watch)) "
    r"(?:still |actually )?(?:be able to )?"
    r"(?:see(?: out(?: of| through)?(?= (?:the|a) window))?|view|watch"
    r"|look out(?: of)?)|(?:do i (?:have|get)|is there) a (?:clear |good |direct )?view of"
    r"|(?:am i able|is it possible(?: for me)?) to see|(?:that )?i can see",
    "CAN_ONE_AT": r"(?:can|could|would|will) (?:someone|somebody|anyone|a person|people)"
    r" (?:(?:standing|sitting|lying|seated) )?(?:at|on|in|by)",
    "BLOCKED": r"is (?:there )?(?:anything|something) blocking (?:the|my) view of",
    "FACES": r"fac(?:es?|ing)(?= the)",
    "SAME": r"(?:about |roughly )?the same (?:size|height|length|width)",
    "TAKEN_FLOOR": r"how much (?:of the )?floor ?(?:space|area)? "
    r"(?:is (?:taken up|covered|occupied)(?: by (?:the )?furniture)?"
    r"|does the furniture (?:take up|cover))",
    "SEE": r"(?:be able to )?see",
    "SIGHT_LINE": r"a (?:clear |direct )?(?:line of sight|sight ?line)|a clear view",
    "CAN_REACH": r"(?:can|could) i (?:still )?(?:reach|touch|grab)"
    r"|(?:am i able|is it possible(?: for me)?) to (?:reach|touch)",
    "AM_FACING": r"am i (?:facing|looking at)|do i face",
    "AM_I": "am i",
    "WHAT_LOOK": r"what (?:colou?r|shape|material|brand|pattern)|what is the (?:colou?r|shape)",
    "STATE": r"made (?:out )?of|(?:open or closed?|closed or open|on or off)(?= ,|$)",
    "WHAT_I_SEE": r"what (?:can|do|will|would) i see",
    "SEEN_FROM": r"(?:be seen|visible|be visible|in view|in sight) from",
    "WALKING": r"(?:the )?(?:shortest )?walking (?:distance|route|path)"
    r"|how (?:far|many met(?:er|re)s) (?:is it to|(?:do|would|will) i(?: have to| need to)?|to)"
    r" walk(?: to get)?|how (?:long|far) (?:is (?:the|my)|of a|a) (?:shortest )?(?:walk(?:ing "
    r"(?:route|path))?|route|path)(?: is it)?|how far is it on foot",
    "ROUND_THINGS": r"(?:going |walking )?a?round (?:the|all the) furniture|on foot",
    "FLOOR_TO_CEILING": r"(?:from |between )?(?:the )?floor (?:to|and) (?:the )?ceiling",
    "HEADROOM": r"(?:how much )?head ?room",
    "SIDE": rf"{_VERY}(?:(?:in front|ahead) of me|(?:before|across from|opposite) me|behind "
    rf"(?:me|my back)|(?:that )?i (?:am facing|(?:can )?face|am looking at)"
    rf"|{_AT}my (?:front|back|behind|rear)(?! left| right)(?: side)?"
    rf"|(?:{_AT}(?:the )?(?:front|back)|behind|ahead|(?:for|back)wards?){_ENDS}"
    rf"|{_AT}(?:my |the )?{_SIDE}(?: of me|(?! of| hand| side| direction| next| above| below|"
    r" under| beside| by the| behind| in front| now| there| front| back)))",
    "SIDE_OF": rf"{_VERY}(?:{_AT}(?:the )?{_SIDE} of|(?:in )?front of|behind|beyond)",
    "UNDERFOOT": r"(?:that |which |where )?i am (?:sitting|seated|standing|lying) (?:on|in)",
    "AT_HAND": r"(?:that |which |where )?i am (?:sitting|seated|standing) (?:at|by|next to"
    r"|in front of)",
    "IN_VIEW": r"in (?:my (?:view|sight)|(?:view|sight) of me)",
    "IN_REACH": r"(?:with)?in (?:my )?(?:arms? )?(?:'s )?reach(?: of me|(?! of))",
    "CORNER": r"in (?:the|a) corner(?: of the room)?",
    "HERE": rf"(?:in|inside) (?:the|this|my|our) (?:whole |entire )?{_ROOM}|(?:in )?here",
    "WITHIN": rf"(?:within|less than|no more than) {_LENGTH} (?:of|from)",
    "TWO_LENGTHS": rf"{_NUMBER} ?(?:{UNIT_PATTERN})? ?(?:x|by|\u00d7) ?{_LENGTH}"
    rf"|{_LENGTH} (?:long|wide) (?:and|by) {_LENGTH} (?:wide|deep)",
    "LENGTH_GIVEN": _LENGTH + r"(?: long| wide| tall| high)?",
    "UNIT": rf"(?:measured )?in (?:{UNIT_PATTERN})(?= ,|$)",
    "FREE_FLOOR": r"how much (?:of the )?floor ?(?:space)? can i (?:actually )?(?:walk on|use)"
    r"|(?<!on the )(?:how much )?(?:free|open|empty|clear|unoccupied|usable) "
    r"(?:floor ?(?:space|area)?|space on the floor)|how much (?:of the )?floor ?(?:space|area)? "
    r"(?:is|are|is still|do i have) (?:free|clear|empty|open|left(?: over| free)?|uncovered|unused"
    r"|unoccupied|available|not (?:covered|taken up)(?: by furniture)?)",
    "FOOTPRINT": r"how much (?:(?:of the )?(?:floor ?(?:space|area)?|space|room|area) )?does"
    r"|(?:the )?footprint",
    "TAKE_UP": r"take up|cover|occupy",
    "ROOM_FOR": r"(?:is there|do i have|have i got) (?:still )?(?:enough |a |any )?(?:free |clear "
    r"|empty )?(?:room|space|(?:floor|wall)(?: space)?|(?:stretch|length|bit) of (?:free )?wall)"
    r"(?: left)?(?: on the floor| on the wall| along (?:a|the|any) wall)?(?: for| to fit)?",
    "PATCH": r"(?:patch|area|space|spot|piece)(?: of| on the) floor",
    "CLEAR": r"(?:clear|free|empty|open)(?= \d| floor)",
    "WIDE_ENOUGH": r"(?:wide|big|high) enough (?:for|to fit)",
    "CLEARANCE": r"how much (?:free |clear |open |empty |floor )?(?:clearance|(?:leg ?)?room|space)"
    r"(?: is left)?|clearance",
    "HOW_MANY_INCHES": "how many inches",
    "SEATS": r"how many (?:seats|people can (?:sit(?: down)?|be seated|(?:i|we) seat))"
    r"|how much seating|the seating capacity",
    "HOW_MANY": r"how many(?: total)?",
    "NUMBER_OF": r"(?:the )?(?:total )?(?:number|amount|count) of",
    "PARITY": r"(?:an? )?(?:odd (?:or )?even|even (?:or )?odd)(?: number)?",
    "ODD": r"odd|even",
    "DIVISIBLE": rf"(?:be )?(?:evenly )?(?:divided|divisible) by {_NUMBER}",
    "HOW_FAR": r"how (?:far|close)(?: away| apart)?(?! (?:up )?(?:off|above) the)"
    r"|(?:the )?(?:distance|gap)",
    "DIMENSIONS": r"how (?:long|wide) and (?:how )?(?:wide|long|deep)"
    r"|(?:the )?(?:overall )?(?:dimensions|measurements"
    rf"|{_EXTENT}(?: , {_EXTENT})? and {_EXTENT})",
    "HOW_BIG": r"how (?:big|large)|what size|the size",
    "DIMENSION": r"(?:at )?what height|how far(?: up)?(?= (?:off|above) the (?:floor|ground))"
    r"|how (?:deep|tall|high|long|wide|thick)"
    r"|(?:the )?(?:depth|diagonal(?: size)?|height|length|width|thickness)",
    "AREA": r"(?:the )?(?:total |combined )?(?:surface )?area",
    "SURFACE": r"surface",
    "TOTAL": r"the (?:total|combined)",
    "HOW_MUCH": "how much",
    "OFF_THE_FLOOR": r"(?:up )?(?:off|above|from) the (?:floor|ground)"
    r"|(?:mounted|hung)(?= ,|$)|(?<=high )up",
    "END": r"(?:the )?(?:(?<!on )(?<!on the )top|bottom|underside|(?<=window )sill)"
    r"(?: edge)?(?! of me)|(?:start|begin)(?= ,|$)",
    "CAN_I_FIT": r"(?:can|could) (?:i|we) (?:fit|get|put|squeeze|carry|move|place)"
    r"(?: in(?= an?| another))?",
    "FIT": r"fit|(?:go|pass|get|squeeze|make it)(?= through| between| in between)",
    "AS_MUCH": r"as (?:many|tall|high|long|wide|big|large)",
    "AS": "as",
    "EACH_OTHER": r"each other|one another",
    "THROUGH": r"through",
    "ALONG": r"along",
    "ORDINAL": "|".join(ORDINALS),
    "FROM_SIDE": r"from (?:the|my) (?:left|right)",
    "DEGREE": rf"(?:{_DEGREE})(?: away)?",
    "THAN": "than",
    "NOT": "not",
    "BETWEEN": r"(?:in )?between",
    "RELATION": r"on top of|on|atop|under(?:neath)?|below|beneath|above|over|inside(?: of)?|in|"
    r"(?:leaning |pushed |pushed up |up )?against|touching|"
    r"next to|besides?|adjacent to|by|alongside|(?:all )?around|at|"
    r"within (?:arms? (?:'s )?)?reach of|surround(?:ing|s)?|"
    r"close to|near(?: to|by)?|far (?:away )?from|opposite(?: to)?|across from|"
    r"holding|(?:that )?holds",
    "WITH": "with",
    "ME": r"me|myself|my position",
    "IT": r"it|they|them",
    "LIST": r"(?:list|name|show me) "
    r"(?:everything|(?:all )?(?:the )?(?:objects|items|things|furniture))",
    "WHAT_I_HAVE": r"what (?:do i have|have i got)",
    "WHAT": r"what",
    "WHICH": r"which(?: one)?(?: of(?= (?:the|my) \w+(?: \w+)? (?:is|are)))?",
    "FIND": r"where (?:can|do|will) i find|where did i (?:leave|put)|locate|^find",
    "WHERE": r"where(?:abouts)?",
    "WHETHER": r"whether|if",
    "FILLER": r"(?:that|which) (?:is|are)|located|situated|placed|positioned|mounted|hung|"
    r"hanging(?= on| above| over| in| ,|$)|(?:sitting|standing|lying|resting)(?= on| in| at)|"
    r"(?:that )?i (?:would )?(?:run|bump) into|the direction of|directly|right|immediately|just"
    r"|(?:sitting|standing|lying|resting|stored|tucked)(?= under| next| between| by| beside| near)"
    r"|currently|now|total|altogether|please|roughly|also|about|approximately|exactly|actually"
    r"|(?<=floor )is left|(?<=space )is left|really|else|anywhere|at all|in the gap(?= between)",
    "IS": r"is|are|(?:sits|stands|lies|hangs|rests)(?= on| under| above| next| be| in| by| near)",
    "THERE": r"there",
    "CAN": r"can|could|will|would",
    "EXISTS": r"(?:can|do) you see|do (?:i|we) have|have (?:i|we) got|^any"
    rf"|does (?:the|this|my) {_ROOM} (?:have|contain)",
    "DOES": "does|do(?= the)",
    "HAVE": "have|has",
    "ALL": r"(?:both|all)(?: of)?",
    "FOR": "for",
    "THE": r"(?:the|my) (?:two|three|four)|the|this|that|my|our|these|those",
    "A": r"(?:any|one) of (?:the|my)|an?|any|some",
    "OTHER": r"another|other",
    "ROOM": "room",
    "THINGS": r"objects|items|things|stuff|pieces of furniture",
    "ANYTHING": r"anything|something|object|item|thing|(?:piece of )?furniture|one",
    "NUMBER": _NUMBER,
    "LOOK": "|".join(LOOKS),
    "POSSESSIVE": "'s",
    "AND": "and",
    "OR": "or",
    "OF": "(?:out )?of",
    "TO": "to",
    "FROM": "from",
    "QUOTE": "`",
    "COMMA": ",",
}
# These start with a word that an earlier entry would take.
_FIRST = ("ROOM_FOR", "EXISTS", "FROM_SIDE")
_FIRST_FILLER = r"(?<!, )(?<=.{9})which (?:is|are)|in total"
_DIMENSIONS = {
    Dimension.DEPTH: "deep|depth",
    Dimension.DIAGONAL: "diagonal",
    Dimension.HIGH: "high|far|what height",
    Dimension.HEIGHT: "tall|height",
    Dimension.LENGTH: "long|length",
    Dimension.WIDTH: "wide|width",
    Dimension.SHORTEST: "thick",
}
_QUOTES = re.compile(r"(?<!\S)'(?=\w)|(?<=\w)'(?!\w)")
_UNITS_OF_FLOOR = re.compile(
    rf"^how many ({UNIT_PATTERN}) (?:of (?=(?:the |free |open )?floor)|(?=does .* take up))"
)
_UNITS_OF_AREA = re.compile(r"^how many (square \w+) is ")
_PLURAL_APOSTROPHE = re.compile(r"(?<=\btv)'s(?= are\b)")


class Word(NamedTuple):
    symbol: str
    text: str


@cache
def _pattern() -> re.Pattern[str]:
    phrases = [(one, _PHRASES[one]) for one in _FIRST] + [("FILLER", _FIRST_FILLER)]
    phrases += _PHRASES.items()
    each = (rf"(?:{words})(?= |$)(?P<{symbol}_{n}>)" for n, (symbol, words) in enumerate(phrases))
    return re.compile(rf"(?=\S)(?:{'|'.join(each)}|\S+(?P<WORD_>))")


def words_of(text: str) -> list[Word]:
    """`text` is in lower case. Each run of unlisted words is one NAME."""
    text = respelled(_QUOTES.sub(" ` ", _PLURAL_APOSTROPHE.sub("s", text)))
    text = _UNITS_OF_AREA.sub(r"in \1 , what is the area of ", text)
    text = _UNITS_OF_FLOOR.sub(r"in \1 , how much ", text)
    words: list[Word] = []
    for found in _pattern().finditer(text):
        symbol = str(found.lastgroup).rpartition("_")[0]
        if symbol != "WORD":
            words.append(Word(symbol, found[0]))
        elif words and words[-1].symbol == "NAME":
            words[-1] = Word("NAME", f"{words[-1].text} {found[0]}")
        else:
            words.append(Word("NAME", found[0]))
    return words


def number_in(text: str) -> float:
    found = re.search(rf"(?<![\w.]){_NUMBER}(?![a-z]{{4}})", text)
    if found is None:
        return 0.5 if "half" in text else 1
    return float(NUMBER_WORDS.get(found[0], found[0]))


def unit_in(text: str) -> Unit:
    found = re.search(rf"(?<![a-z])({UNIT_PATTERN})(?: of| from| long| wide| tall| high)?$", text)
    if found is None:
        raise ValueError('a length is written as "2 m"')
    return unit_spelled(found[1])


def metres_given(text: str) -> float:
    if (unit := unit_in(text)).base is not Unit.METRE:
        raise ValueError("that is no length")
    return Amount(number_in(text), unit).to(Unit.METRE)


def lengths_in(text: str) -> list[str]:
    return [word.text for word in words_of(text) if word.symbol in ("LENGTH_GIVEN", "TWO_LENGTHS")]


def two_lengths_given(text: str) -> tuple[float, float]:
    """As in "190 x 90 cm"."""
    first, second = re.split(
        r" ?(?:x|by|and|\u00d7) ?(?=\d|\w+ )", re.sub(" (?:long|wide|deep)", "", text), maxsplit=1
    )
    has_unit = re.search(rf"(?:\d| )(?:{UNIT_PATTERN})$", first)
    return metres_given(first if has_unit else f"{first} {unit_in(second)}"), metres_given(second)


def bearing_in(text: str) -> float | None:
    """Degrees to the left of forward, of the side or the hour that the words name."""
    if "clock" in text:
        return (180 - 30 * number_in(text) - 1) % 360 - 179
    text = re.sub(r"^right (?=in |behind|ahead|before|to |on |at |across)", "", text)
    across = re.search("left|right", text)
    along = "back" if re.search("back|behind|rear|around|beyond", text) else ""
    along = along or "front" * bool(re.search("front|ahead|forward|before|fac|cross|oppos", text))
    along = along or "front" * ("looking at" in text)
    return SIDES.get(f"{along} {across[0] if across else ''}".strip())


def dimension_in(text: str) -> Dimension:
    return next(one for one, words in _DIMENSIONS.items() if re.search(words, text))


def purpose_in(text: str) -> str | None:
    """The kind of thing that serves what the words say is to be done."""
    return next(
        (name for name, doing in PURPOSES.items() if re.search(rf"\b(?:{doing})", text)), None
    )
