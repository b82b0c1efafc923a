"""From the everyday name of a thing to the labels that a detector or a data set gives it."""

import itertools
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

# Names for one thing. The first of each group stands for the rest.
_SYNONYMS = (
    ("sofa", "couch", "settee"),
    ("refrigerator", "fridge"),
    ("tv", "television", "tv set", "television set", "telly"),
    ("trash can", "trash bin", "garbage can", "garbage bin", "garbagebin", "trashcan"),
    ("trash can", "rubbish bin", "waste bin", "wastebasket", "dustbin", "trashbin", "bin"),
    ("stove", "cooker"),
    ("dishwasher", "dish washer"),
    ("whiteboard", "white board"),
    ("bicycle", "bike"),
    ("plant", "potted plant", "pot plant", "houseplant", "house plant"),
    ("cell phone", "cellphone", "mobile phone", "smartphone"),
    ("mouse", "computer mouse"),
    ("keyboard", "computer keyboard"),
    ("monitor", "computer monitor"),
    ("laptop", "laptop computer"),
    ("remote", "remote control"),
    ("microwave", "microwave oven"),
    ("washing machine", "washer"),
    ("bookshelf", "bookcase", "book shelf"),
    ("nightstand", "night stand", "bedside table"),
    ("bathtub", "bath tub"),
    ("backpack", "rucksack"),
    ("hair dryer", "hair drier", "hairdryer"),
    ("dining table", "dinner table"),
    ("armchair", "arm chair", "sofa chair"),
    ("counter", "countertop"),
)
# A general name finds its kinds. A kind does not find the general label: not every chair is an
# armchair. These are listed, since the last word proves nothing: a toilet seat is no seat.
_KINDS = {
    "chair": {"armchair", "office chair", "dining chair", "folded chair", "desk chair"},
    "table": {"dining table", "coffee table", "end table", "side table"},
    "lamp": {"table lamp", "floor lamp", "desk lamp"},
    "cabinet": {"kitchen cabinet", "file cabinet", "bathroom cabinet"},
    "counter": {"kitchen counter", "bathroom counter"},
    "refrigerator": {"mini fridge"},
    "bottle": {"water bottle"},
}
# What else a detector may call a thing, and the chance that it is then the thing asked about.
_LOOKALIKES = {
    "table": {"desk": 0.8},
    "desk": {"table": 0.4, "dining table": 0.6},
    "trash can": {"recycling bin": 0.7},
    "backpack": {"bag": 0.3, "handbag": 0.3},
    "refrigerator": {"cabinet": 0.03},
    "tv": {"monitor": 0.05},
    "monitor": {"tv": 0.6},
    "sofa": {"armchair": 0.05},
    "stove": {"oven": 0.6},
    "printer": {"copier": 0.3},
    "bookshelf": {"shelf": 0.2},
    "closet": {"wardrobe": 0.6, "closet door": 0.5, "closet wall": 0.5},
    "mattress": {"bed": 0.6},
    "door": {"doorframe": 0.1},
    "window": {"blinds": 0.3, "curtain": 0.1, "windowsill": 0.1},
    "counter": {"bathroom vanity": 0.2},
    "nightstand": {"end table": 0.3},
}
_CANONICAL = {name: group[0] for group in _SYNONYMS for name in group}
COMMON_THINGS = frozenset(
    {*_CANONICAL.values(), *_KINDS, *_LOOKALIKES, "bed", "sink", "toilet", "pillow", "stool", "rug"}
)
_IRREGULAR = {"people": "person", "mice": "mouse", "children": "child", "men": "man"}
_PLURAL_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))
_PLURAL = re.compile(r"(?<=ch|sh|ss)es$|(?<=x)es$|(?<![sui])s$")
_QUALIFIER_WORDS = (
    "black blue brown gold gray green grey orange pink purple red silver white yellow dark bright "
    "big small large little tall short long round square old new wooden metal plastic leather "
    "open closed empty full broken clean dirty left right leftmost rightmost other another same "
    "first second third last different more my your his her their this these those its"
)
QUALIFIER = re.compile(rf"(?:{'|'.join(_QUALIFIER_WORDS.split())}|\w+est|\d+) ")
_ARTICLES = re.compile(r"^(?:(?:the|an?) )+")
_CLAUSE = re.compile(
    r"\b(?:the|an?|and|or|not|of|in|on|at|by|to|from|near|next|with|under|beside|behind|that|is)\b"
)
_MAX_LABEL_WORDS = 3


def _tidy(name: str) -> str:
    return " ".join(re.sub(r"\(e?s\)|[_-]", " ", name.casefold()).split())


@lru_cache(maxsize=4096)
def _readings(name: str) -> frozenset[str]:
    """The canonical names that `name` could be, as a singular or as a plural."""
    name = _tidy(name)
    head, space, last = name.rpartition(" ")
    lasts = {last, _IRREGULAR.get(last, last)} | {
        last.removesuffix(plural) + singular
        for plural, singular in _PLURAL_ENDINGS
        if last.endswith(plural)
    }
    return frozenset(_CANONICAL.get(head + space + word, head + space + word) for word in lasts)


def same_thing(name: str, other: str) -> bool:
    return not _readings(name).isdisjoint(_readings(other))


def bare(name: str) -> str:
    """A name as a sentence or an option gives it, without its article and punctuation."""
    return _ARTICLES.sub("", name.casefold().strip(" .,"))


@lru_cache(maxsize=4096)
def plain_label(name: str) -> str:
    """One spelling for all of a thing's names, so that it is searched for only once."""
    readings = _readings(name)
    if known := readings & {*_CANONICAL.values(), *_IRREGULAR.values()}:
        return min(known)
    singular = re.sub(r"(?<=\w\w)ies$", "y", re.sub(r"lves$", "lf", _tidy(name)))
    return _PLURAL.sub("", singular.replace("knives", "knife"))


def describes(name: str, searched: Collection[str]) -> bool:
    """Whether a name says more than a kind of thing, as "red chair" and "chair leg" do."""
    words = _tidy(name).split()
    text = " ".join(words)
    if len(words) > _MAX_LABEL_WORDS or QUALIFIER.match(text) or _CLAUSE.search(text):
        return True
    spans = itertools.combinations(range(len(words) + 1), 2)
    parts = {" ".join(words[start:end]) for start, end in spans} - {text}
    return not labels_meant([name], searched) and bool(labels_meant(parts, searched))


def worth_searching(name: str, searched: Collection[str]) -> bool:
    """Masks for a description would vie with those for the thing itself, and spoil its count."""
    return not (labels_meant([name], searched) or describes(name, searched))


def labels_mentioned(text: str, labels: Iterable[str]) -> tuple[str, ...]:
    """Those of `labels` that any few words of the text refer to."""
    words = re.findall(r"\w+", text)
    lengths = range(1, _MAX_LABEL_WORDS + 1)
    return labels_meant(
        (" ".join(words[n : n + k]) for n in range(len(words)) for k in lengths), labels
    )


def labels_meant(names: Iterable[str], labels: Iterable[str]) -> tuple[str, ...]:
    """Those of `labels` that any of the everyday `names` refers to."""
    meant = {reading for name in names for reading in _readings(name)}
    meant |= {kind for name in meant for kind in _KINDS.get(name, ())}
    return tuple(label for label in labels if _readings(label) & meant)


def lookalikes(name: str, labels: Collection[str]) -> dict[str, float]:
    """Those of `labels` that a detector may give the named thing, each with its chance."""
    return {
        label: chance
        for other, chance in _LOOKALIKES.get(plain_label(name), {}).items()
        for label in labels
        if same_thing(label, other)
    }
