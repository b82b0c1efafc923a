"""The vocabulary's data."""

import tomllib
from pathlib import Path

from crossgate._files import key_of

NAMES, PRIORS, _PHRASES = (
    tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    for name in ("names.toml", "priors.toml", "phrases.toml")
)
LOOKS, PURPOSES, ROOMS = (_PHRASES[table] for table in ("looks", "purposes", "rooms"))


def fusion_digest() -> str:
    """A key for the tables that fusion reads."""
    names = (NAMES[table] for table in ("synonyms", "kinds", "background"))
    return key_of(*names, PRIORS["sizes"], PRIORS["things"])
