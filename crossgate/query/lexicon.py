"""The words of everyday questions.

Each word is a cue, an aside that some quantities allow, filler that changes no meaning, or part
of a name. So a word that is not listed cannot be skipped: it spoils a pattern, or it ends up in a
name that matches no label.
"""

from crossgate.query.units import UNIT_PATTERN

_THE = r"(?:(?:the|this|that|my|our|your) )"
_ME = r"(?:me|you|us)"
_MY = r"(?:my|your|our)"
_WHOSE = r"(?:(?:its|their|his|her) )"
_VIEW = r"(?:point of view|perspective|viewpoint|standpoint)"
_I = r"(?:i|you|we)"
_SPACE = r"(?:room|scene|space|place|flat|apartment|studio)"
_FILM = r"(?:video clip|video|clip|footage|recording|scan|walkthrough)"
_STILLS = (
    r"(?:these|the) (?:two |three |four )?(?:views|images|pictures|photos)"
    r"(?: (?:showing|of) the same scene)?"
)
_CENTRE = r"(?:(?:cent(?:er|re)|middle|mid)(?: point)?|centroid|midpoint)"
_THINGS = r"(?:objects?|items?|things?|ones?|options?|choices?|pieces? of furniture)"
_MEASURING = r"(?:(?:measur(?:e|ed|ing)|using|use|going by|taken|taking|going) )?"
_GAP = r"(?:distance|gap|separation|clearance|spacing)"
_DIRECT = r"(?:(?:straight line|direct|3d|euclidean|minimum|shortest|closest|smallest|clear) )*"
_OUTSIDE = r"(?:(?:closest|nearest) (?:points?|edges?|surfaces?|sides?|parts?)|edges?|surfaces?)"
_EDGE = r"(?:dimension|side|edge|measurement|extent|axis|length|point)"
_ALONG = r"(?:(?:along|at|on|in) (?:its|the) |its )?"
_THREE = r"(?: , length (?:, )?width (?:, )?or height)?"
_OF_SIZE = r"(?:(?:how (?:long|big|large) is|(?:length|size) of) the )?"
_MOST = r"(?:longest|largest|biggest|greatest|maximum|max)"
_LEAST = r"(?:shortest|smallest|least|minimum)"
_STAND = r"(?:stand(?:ing|s)?|stood|positioned|stationed|located|placed|sitting|sat|seated|parked)"
_LOOK = r"(?:look(?:ing|s|ed)?|fac(?:e|es|ed|ing)|turned|point(?:ing|ed)|gazing|staring|oriented)"
_STRAIGHT = r"(?:(?:directly|straight|dead|squarely) )"
_TRAVEL = r"(?:travel(?:s|l?ed|l?ing)?|walk(?:s|ed)?|cover(?:s|ed)?)"
_TO = r"(?:at|towards?|to|in the direction of)"
# "I need the sofa's length" is a courtesy, and "how many chairs do I need" another question.
_OPENING = r"(?:^|(?<=, )|(?<=\bso )|(?<=\band )|(?<=please ))"
# As in "80 cm tall". Before a noun, such a word says which thing is meant.
_NO_NOUN = r"(?= ,|$| is| are| in | from )"
# The usual definition of "back", in any sentence made of these words.
_RULE_WORD = (
    r"(?:an?|anything|something|object|it|is|as|to|my|your|count|counts|call|treat|means?|meaning|"
    r"if|when|i|you|would|have|need|needs|needing|takes|requires?|turn|turning|of|at least|"
    r"more than|over|or more|in order|face|see|that|only|degrees|being|here|=|\+)"
)
_RULE_END = rf"(?:{_RULE_WORD} ){{0,12}}135(?: {_RULE_WORD}){{1,8}}"

# The first entry that matches wins, so a phrase comes before any that starts it.
PHRASES = {
    # Names that hold a cue.
    "NAME": r"(?:side|end|night) (?:tables?|stands?)|(?:tv|coat|plant) stands?"
    r"|floor (?:lamps?|mats?)|(?:front|back) doors?|area rugs?|space heaters?|room dividers?"
    r"|high chairs?|place mats?|chests? of drawers",
    # "Is the door north of the bed?" is no premise, and no pattern takes this.
    "WHETHER": r"^is(?=(?:(?! or )[^,])* (?:north|south|east|west) of )",
    "RULE": rf"(?:(?<=, )|^)(?:{_RULE_WORD} ){{0,8}}(?:back|behind(?: {_ME})?) {_RULE_END}"
    rf"|(?:(?<=back , )|(?<=behind , )){_RULE_END}",
    "POLITE": r"(?:can|could|would|will) you(?: please| mind| say)?"
    r"(?! (?:see|spot|find|have|get|need)\b)"
    rf"|{_OPENING}(?:can|could|may) i (?:get|have|ask|know)"
    r"|do you (?:happen to )?(?:know|think|reckon)|you (?:say|reckon|think)"
    r"|(?:tell|give|show|let|get|remind|help)(?:ing)? (?:me|us)(?: know)?"
    rf"|{_OPENING}i (?:would (?:like|love)|want|need)(?: to know)?|(?:i am |i was )?(?:just )?"
    r"(?:wondering|curious)|i wonder|any idea|out of (?:curiosity|interest)|quick (?:question|one)"
    r"|thank you|many thanks|(?:work|figure|find) out|(?:best |rough )?(?:estimate|guess)"
    r"(?: of| for)?|for me|(?:based on|according to|judging (?:by|from)|going by|from) "
    rf"(?:{_THE}{_FILM}|{_STILLS})"
    r"|(?:give the |give your )?answer|(?:best )?describes|i am looking for"
    r"|^(?:name|consider|take|look around(?: the room)? and)|(?:is|are) fine|(?<=which )value"
    r"|matches|with me(?= fac| look| stand)",
    "SURFACES": rf"{_MEASURING}(?:(?:from )?{_OUTSIDE} to {_OUTSIDE}"
    rf"|(?:(?:at|from|between|by) )?(?:their {_OUTSIDE}|(?:the )?(?:closest|nearest) "
    r"(?:points?|edges?|surfaces?))(?: of (?:each|both)(?: objects?)?)?)"
    r"|at (?:their|the) (?:closest|nearest)(?= ,|$)",
    "CENTRES": rf"{_MEASURING}(?:(?:from )?{_CENTRE} to {_CENTRE}"
    rf"|(?:(?:from|between|by) )?(?:their|object) {_CENTRE}s"
    rf"|(?:(?:from|between) )?the {_CENTRE}s? of (?:each|both)(?: objects?| ones?)?"
    rf"|(?:between|by|from) (?:the )?{_CENTRE}s(?! of))|{_CENTRE}s(?: of)?",
    "CENTRE": rf"(?:'s )?{_CENTRE}(?: of)?|(?<=and )that of",
    "STRAIGHT": r"in a straight line|as the crow flies",
    "TOTAL": r"in (?:total|all)|all (?:together|told|in all)|altogether"
    r"|(?:taken |put |added )?together|(?:grand )?total(?: of)?|combined?|overall|both"
    r"|all(?: of)?|whole|entire|full|between them(?= ,|$)",
    "PLACE": rf"(?:in|inside|within|around) {_THE}(?:whole |entire )?{_SPACE}|(?:in )?here",
    "FILM": rf"(?:(?:in|across) )?{_THE}(?:whole |entire )?{_FILM}",
    "AWAY": rf"(?:{_LOOK}|turn(?:ing)?) {_STRAIGHT}?"
    r"(?:away from|(?:in )?the opposite (?:direction|way) (?:of|from|to))"
    rf"|(?:(?:with |have |turn |turning |keep |put )?{_MY} |with |(?<=, )|^)back (?:is )?"
    rf"(?:turned )?{_STRAIGHT}?(?:to|towards?|on)",
    "HAS": rf"(?:(?:can|could|do|did) {_I} |{_I} (?:can |could )?)"
    r"(?:see|spot|find|notice|make out|count(?= in| here| ,|$))"
    r"|(?:can|could) be (?:seen|found)|(?:show|turn)s? up|ha(?:ve|s)|got|contains?|shows?|shown"
    r"|appears?|visible|seen|present|exists?|features?|would see"
    r"|own(?! (?:point|persp|view|frame|left|right|front|back))",
    "CHOICES": r"(?:(?:out of|of|among|amongst|from|in(?= th\w+ list)) )?"
    r"(?:these|those|(?<=which )of them|the (?:following|below|listed|above)|(?:this|the) list)"
    rf"(?: two| three| four)?(?: {_THINGS})?"
    rf"|(?:(?:out of|of|among|from) the )?(?:listed |following |given )?{_THINGS}"
    r"(?: listed| below| given)?|listed|whatever|whichever",
    "SQUARE_FEET": r"square footage",
    "HOW_MUCH": rf"(?:how many|number of) (?!in\b)(?P<counted>{UNIT_PATTERN})",
    "UNIT": rf"(?:measured |expressed |given )?(?:in|using|use) (?P<unit>{UNIT_PATTERN})"
    rf"|(?!(?:in|foot|yard)\b)(?P<bare>{UNIT_PATTERN})",
    "HOW_MANY": r"how many(?: of them)?",
    "AND": r"(?:and|plus|&|\+)(?: (?:the )?number of(?! the))?|as well as",
    "COUNT": r"(?:number|quantity|#) of(?! the)|count(?:ing)?(?: up)?(?: of)?|tally(?: up| of)?"
    r"|sum(?: of| up)?|add(?:ing)?(?: up)?(?: to)?|tot up",
    "ORDER": r"(?:in (?:what|which) |(?:first )?appearance )order|order of (?:first )?appearance",
    "NEAR": r"(?:closest|nearest|closer|nearer)(?! distance| gap)(?: neighbou?r)?|least far"
    rf"|(?<!what is the )(?:(?<=is the )|(?<=has the )){_LEAST} (?:{_GAP}|way)(?= from| to| away)",
    "FAR": r"(?:the )?f[au]rth(?:est|er)(?: away| off)?|most (?:distant|remote)"
    rf"|{_MOST} (?:{_GAP}|way)(?: away)?",
    "PATH": rf"(?:path|trajectory) length|length of the path|distance {_TRAVEL}",
    "GAP": r"how (?:far|close|near|distant)(?: away)?"
    r"|(?:how (?:big|large|wide|long|much)(?: is)?(?: the| of a| a)? "
    rf"|(?:size|width|length) of the )?{_DIRECT}{_GAP}"
    r"|how much (?:space|room)(?=.* (?:between|separates))|space(?= between)",
    "APART": r"(?:apart |away )?from (?:each other|one another)|to each other"
    r"|apart(?: are they| they are)?|between them",
    "LONGEST": rf"{_OF_SIZE}{_ALONG}{_MOST}(?: {_EDGE}{_THREE}|(?= of .* dimensions))"
    rf"|at its {_MOST}",
    "SHORTEST": rf"{_OF_SIZE}{_ALONG}{_LEAST}(?: {_EDGE}{_THREE}|(?= of .* dimensions))",
    "DIMENSIONS": r"(?:three |3 )?dimensions",
    "HEIGHT": rf"how tall|tall{_NO_NOUN}|(?:in )?height|vertically"
    r"|(?:from )?(?:top to bottom|bottom to top)",
    "HIGH": rf"how high|high{_NO_NOUN}",
    "LENGTH": rf"how long|long{_NO_NOUN}|(?:in )?length|lengthw(?:ise|ays)|(?:from )?end to end",
    "WIDTH": rf"how wide|wide{_NO_NOUN}|(?:in )?width|widthw(?:ise|ays)|(?:from )?side to side",
    "FLOOR_AREA": r"(?:how much )?(?:floor ?(?:area|space)|floor surface)",
    "BIG": r"how (?:big|large|spacious|roomy)|(?:how much |in )?area|(?:in )?size",
    "MAIN_ROOM": r"main room",
    "ROOM": rf"{_SPACE}|floor",
    "CAMERA": r"camera(?:man)?|observer|photographer|person (?:filming|holding the camera)",
    "SPEED": r"how (?:fast|quickly)|(?:average |mean )?speed",
    "VELOCITY": r"(?:average |mean )?velocity",
    "ACCELERATION": r"(?:average |mean )?acceleration",
    "DISPLACEMENT": r"(?:net )?displacement",
    "HEADING": r"(?:net )?(?:heading change|change (?:in|of) heading)",
    "MOVE": r"mov(?:e|es|ed|ing)|go|goes|going|went",
    "TRAVEL": _TRAVEL,
    "AVERAGE": r"on average",
    "FORWARD": rf"{_LOOK} (?:{_STRAIGHT}?(?:ahead|forwards?)(?! {_TO} the (?!left|right))"
    r"|(?:in )?the (?:same )?(?:way|direction) (?:as |that )?it(?: is)?(?: faces| facing| does)?)",
    "FACE": rf"(?:turn(?:ing|ed)? to )?(?:{_LOOK} (?:over |out |across |right )?{_STRAIGHT}?"
    rf"(?:ahead |forwards? )?{_TO}|fac(?:e|es|ed|ing))",
    "AHEAD": rf"{_STRAIGHT}(?:ahead|in front)(?: of {_ME})?",
    "ASTERN": rf"{_STRAIGHT}(?:behind {_ME}|at {_MY} back)",
    "QUADRANT": r"(?:in )?(?:which|what) quadrant",
    "WHICH_SIDE": rf"(?:on |to )?(?:which|what) (?:side|hand)(?: of {_ME})?",
    "WHERE": r"where(?:abouts)?|(?:in )?(?:which|what) (?:compass |cardinal )?(?:direction|way)"
    r"|(?:compass |cardinal |relative )?(?:position|direction) of|(?:to the )?__+",
    "BEARING": r"(?:tak(?:e|ing) )?the (?:compass )?direction(?= from)",
    "OF_ME": rf"(?:relative to|from|in relation to|with respect to) {_ME}"
    rf"|from (?:{_MY} |{_WHOSE}){_VIEW}",
    "RELATIVE": r"relative to|in relation to|with respect to|compared (?:to|with)",
    "VIEW": rf"(?:own )?(?:{_VIEW}|frame of reference|reference frame|orientation)",
    "COMPASS": r"(?:(?:to|on) the |due |directly )?"
    r"(?P<point>(?:north|south) ?(?:east|west)|north|south|east|west)(?: side)?",
    "SEATED": r"(?:sitting|seated|sat|(?:(?<=\bi )|(?<=you ))sit|(?:(?<=one )|(?<=person ))sits)"
    rf"(?: down)? (?:on|in)(?= (?:{_THE}|an? |bed\b))"
    # Only in a bed does one lie along its own axes.
    rf"|(?:lying|(?:(?<=\bi )|(?<=you ))lie)(?: down)? (?:on|in)(?= (?:{_THE}|an? )?bed\b)",
    "SIDE": rf"(?:(?:to|on|at|in) )?(?:{_THE}|{_WHOSE})?(?:own )?"
    r"(?P<side>(?:front|back|rear) (?:left|right)|left|right(?! by| next| beside)|back|behind"
    r"|front|ahead)"
    rf"(?: hand)?(?: side)?(?: (?:of )?(?:{_ME}|them))?",
    "AT": rf"(?:{_STAND} )?(?:right )?(?:at|by|next to|beside|near)"
    rf"|{_STAND} where|{_MY} (?:spot|position) is(?: at)?",
    "SOMEONE": r"(?:for )?(?:someone|somebody|a person)(?: who)?(?: is)?"
    r"(?= stand| sit| seated| lying| at | by )",
    "IF": r"(?:as )?(?:seen|viewed)(?= from)|then(?= wh| in | is )|"
    r"(?:picture|imagine|put|place|position) "
    rf"(?:yourself|myself|{_ME})|if|when|while|as"
    r"|(?:given|knowing|^i know)(?: that)?|suppose|supposing|"
    r"imagine|assume|assuming|pretend|(?:let us )?say|whether|would|will|with",
    "BETWEEN": r"(?:in )?between|separat(?:es?|ing)",
    "FROM": r"(?:away )?from",
    "OF": r"out of|of|among|amongst",
    "OR": r"or|versus|vs|/",
    "TO": r"(?:over |across )?to",
    "FOR": "for",
    "ON": "on|in",
    "POSSESSIVE": "'s",
    "FIRST": "first",
    "COMMA": ",|=",
    "FILLER": r"the|an?|this|my|our|your|i|we|you|it|that is|is that|there|what|which|is|are|am|was"
    r"|were|be|do|does|did|please|pls|plz|thanks|thx|cheers|hi|hello|hey|ok|okay|so|just|kindly"
    r"|exactly|roughly|approximately|approximate|approx|ballpark|about(?= how| what| ,|$)|again"
    r"|ends? up|actual"
    r"|actually|exact|measur(?:e[sd]?|ing)|calculate|compute|determine|find|report|state|provide|pick"
    r"|choose|select|check|identify|give|sits?|lies?|falls?|stands?|located|situated|positioned"
    r"|placed|comes? to|(?:mounted|hung|hanging|installed|fitted|fixed|kept)(?= ,|$| from| to)",
}
ASIDES = {"RULE", "SURFACES", "CENTRES", "CENTRE", "STRAIGHT", "TOTAL", "PLACE", "FILM", "HAS"}
ASIDES |= {"CHOICES", "AVERAGE", "OF_ME", "IF", "SOMEONE", "UNIT", "FORWARD"}

CUES_OF_DISTANCE = r"far|distan|gap|apart|away|clos|near|between|separat|clearance"
CUES_OF_MOTION = r"mov|travel|walk|go\b|goes|went|displace|path|cover"
CUES_OF_DIRECTION = r"where|direction|way\b|side|left|right|front|behind|back|ahead|position"
CUES_OF_RELATION = (
    r"on (?:the|a|my|top)\b|under|below|above|near|clos|next to|beside|between|behind|front|left|"
    r"right|against|corner|within|opposite|f[au]rth|(?:tall|larg|bigg|small|long|high|low)est"
)
COMPASS_POINTS = r"north|south|east|west"
