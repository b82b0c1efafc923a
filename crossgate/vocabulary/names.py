"""From the everyday name of a thing to the labels that a detector or a data set gives it."""

import itertools
import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

from pluralizer import Pluralizer

from crossgate.vocabulary.tables import NAMES, PRIORS

_CANONICAL = {name: own for own, others in NAMES["synonyms"].items() for name in (own, *others)}
COMMON_THINGS = frozenset(
    name for table in ("synonyms", "kinds", "lookalikes", "common") for name in NAMES[table]
)
USUAL_LABELS: tuple[str, ...] = tuple(NAMES["usual"])
QUALIFIER = re.compile(rf"(?:{'|'.join(NAMES['qualifiers'])}|\d+) ")
_ARTICLES = re.compile(r"^(?:(?:the|an?) )+")
_CLAUSE = re.compile(
    r"\b(?:the|an?|and|or|not|of|in|on|at|by|to|from|near|next|with|under|beside|behind|that|is)\b"
)
_PARTICIPLE_AT_END = re.compile(r" \w{3,}[^e ]ed$")
_KNOWN = {*_CANONICAL, *COMMON_THINGS, *PRIORS["sizes"], *PRIORS["things"]}
_KNOWN.update(*NAMES["kinds"].values(), PRIORS["lengthwise"], *(r["of"] for r in PRIORS["fronts"]))
_MAX_LABEL_WORDS = 3
_pluralizer = cache(Pluralizer)


@lru_cache(maxsize=4096)
def _tidy(name: str) -> str:
    return " ".join(re.sub(r"\(e?s\)|[_-]", " ", name.casefold()).split())


def singular(name: str) -> str:
    head, space, last = name.rpartition(" ")
    return head + space + _pluralizer().singular(last)


def is_plural(name: str) -> bool:
    return name.endswith("s") and singular(name) != name


@lru_cache(maxsize=4096)
def _readings(name: str) -> frozenset[str]:
    """The canonical names that `name` could be, as a singular or as a plural."""
    name = _tidy(name)
    if name in NAMES["plural_only"]:
        return frozenset([name])
    # Rules take "valves" for the plural of "valf", so the regular reading is kept too.
    regular = re.sub(r"(?<=s)es$|s$", "", name), name.removesuffix("s")
    return frozenset(_CANONICAL.get(n, n) for n in (name, singular(name), *regular))


def same_thing(name: str, other: str) -> bool:
    return not _readings(name).isdisjoint(_readings(other))


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """A name as a sentence or an option gives it, without its article and punctuation."""
    return _ARTICLES.sub("", name.casefold().strip(" .,"))


@lru_cache(maxsize=4096)
def plain_label(name: str) -> str:
    """One spelling for all the names of a known thing. Any other name stays as it was written.

    Rules alone cannot tell a plural from "lens", so they are trusted only to find a known name.
    """
    return min(_readings(name) & _KNOWN, default=_tidy(name))


def distinct_labels(names: Iterable[str]) -> tuple[str, ...]:
    """What to prompt a detector with. Two names for one thing would find it twice."""
    labels: list[str] = []
    for label in filter(None, map(plain_label, names)):
        if not any(same_thing(label, other) for other in labels):
            labels.append(label)
    return tuple(labels)


def is_known(name: str) -> bool:
    return plain_label(name) in _KNOWN


def is_name(text: str) -> bool:
    """Whether it names a kind of thing, as "toilet paper" does and "red chair" does not."""
    text = _tidy(text)
    is_phrase = QUALIFIER.match(text) or _CLAUSE.search(text) or _PARTICIPLE_AT_END.search(text)
    return is_known(text) or not (is_phrase or text.count(" ") >= _MAX_LABEL_WORDS)


def modifiers(name: str, labels: Iterable[str]) -> tuple[str, ...]:
    """Those of `labels` that come before a name's last word. A toilet brush is no toilet."""
    return labels_mentioned(_tidy(name).rpartition(" ")[0], labels)


def is_kind_of(name: str, general: str) -> bool:
    """By its last words alone, as "gaming chair" is of "chair". That is likely, but not sure."""
    words = _tidy(name).split()
    return any(same_thing(" ".join(words[n:]), general) for n in range(1, len(words)))


@lru_cache(maxsize=4096)
def is_furniture(name: str) -> bool:
    return any(same_thing(name, one) or is_kind_of(name, one) for one in NAMES["furniture"])


def has_kinds(name: str) -> bool:
    """Whether it is a general name, as "table" is."""
    return len(NAMES["kinds"].get(plain_label(name), ())) > 1


def describes(name: str, searched: Collection[str]) -> bool:
    """Whether it may say more of a thing that was searched for, as "chair leg" does."""
    if not is_name(name):
        return True
    words = _tidy(name).split()
    text = " ".join(words)
    spans = itertools.combinations(range(len(words) + 1), 2)
    parts = {" ".join(words[start:end]) for start, end in spans} - {text}
    return not labels_meant([name], searched) and bool(labels_meant(parts, searched))


def worth_searching(name: str, searched: Collection[str]) -> bool:
    """Masks for a description would vie with those for the thing itself, and spoil its count."""
    return is_name(name) and not labels_meant([name], searched)


def labels_mentioned(text: str, labels: Iterable[str]) -> tuple[str, ...]:
    """Those of `labels` that any few words of the text refer to."""
    words = re.findall(r"\w+", text)
    lengths = range(1, _MAX_LABEL_WORDS + 1)
    return labels_meant(
        (" ".join(words[n : n + k]) for n in range(len(words)) for k in lengths), labels
    )


def labels_meant(names: Iterable[str], labels: Iterable[str]) -> tuple[str, ...]:
    """Those of `labels` that any of the everyday `names` refers to."""
    meant = frozenset[str]().union(*map(_with_kinds, names))
    return tuple([label for label in labels if not meant.isdisjoint(_readings(label))])


@lru_cache(maxsize=4096)
def _with_kinds(name: str) -> frozenset[str]:
    readings = _readings(name)
    return readings.union(*(NAMES["kinds"].get(one, ()) for one in readings))


def lookalikes(name: str, labels: Collection[str]) -> dict[str, float]:
    """Those of `labels` that a detector may give the named thing, each with its chance."""
    return {
        label: chance
        for other, chance in NAMES["lookalikes"].get(plain_label(name), {}).items()
        for label in labels
        if same_thing(label, other)
    }
