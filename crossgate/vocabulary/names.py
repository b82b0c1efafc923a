"""From the everyday name of a thing to the labels that a detector or a data set gives it."""

import itertools
import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache

from pluralizer import Pluralizer

from crossgate.vocabulary.tables import NAMES

_CANONICAL = {name: own for own, others in NAMES["synonyms"].items() for name in (own, *others)}
COMMON_THINGS = frozenset(
    name for table in ("synonyms", "kinds", "lookalikes", "common") for name in NAMES[table]
)
QUALIFIER = re.compile(rf"(?:{'|'.join(NAMES['qualifiers'])}|\w+est|\d+) ")
_ARTICLES = re.compile(r"^(?:(?:the|an?) )+")
_CLAUSE = re.compile(
    r"\b(?:the|an?|and|or|not|of|in|on|at|by|to|from|near|next|with|under|beside|behind|that|is)\b"
)
_MAX_LABEL_WORDS = 3
_pluralizer = cache(Pluralizer)


def _tidy(name: str) -> str:
    return " ".join(re.sub(r"\(e?s\)|[_-]", " ", name.casefold()).split())


def _singular(name: str) -> str:
    head, space, last = name.rpartition(" ")
    return head + space + _pluralizer().singular(last)


@lru_cache(maxsize=4096)
def _readings(name: str) -> frozenset[str]:
    """The canonical names that `name` could be, as a singular or as a plural."""
    name = _tidy(name)
    # Rules take "valves" for the plural of "valf", so the regular reading is kept too.
    return frozenset(_CANONICAL.get(n, n) for n in (name, _singular(name), name.removesuffix("s")))


def same_thing(name: str, other: str) -> bool:
    return not _readings(name).isdisjoint(_readings(other))


def bare(name: str) -> str:
    """A name as a sentence or an option gives it, without its article and punctuation."""
    return _ARTICLES.sub("", name.casefold().strip(" .,"))


@lru_cache(maxsize=4096)
def plain_label(name: str) -> str:
    """One spelling for all of a thing's names, so that it is searched for only once."""
    return min(_readings(name) & NAMES["synonyms"].keys(), default=_singular(_tidy(name)))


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
    meant |= {kind for name in meant for kind in NAMES["kinds"].get(name, ())}
    return tuple(label for label in labels if _readings(label) & meant)


def lookalikes(name: str, labels: Collection[str]) -> dict[str, float]:
    """Those of `labels` that a detector may give the named thing, each with its chance."""
    return {
        label: chance
        for other, chance in NAMES["lookalikes"].get(plain_label(name), {}).items()
        for label in labels
        if same_thing(label, other)
    }
