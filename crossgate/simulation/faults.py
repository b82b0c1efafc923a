"""What can go wrong in perception, and how often."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from crossgate._errors import CrossgateError

MAX_SEVERITY = 10


@dataclass(frozen=True)
class Faults:
    """The defaults are severity 1. docs/simulation.md says where each rate comes from."""

    depth_noise: float = 0.006
    """A standard deviation, as a share of depth."""
    scale_bias: float = 0.1
    """A standard deviation of the one factor on all of a scene's lengths."""
    drift: float = 0.05
    """How far the last pose has wandered, in metres. It also turns, as if 2 m from a pivot."""
    missed: float = 0.25
    """The chance that a view misses an object, and that every view does."""
    split: float = 0.07
    """The chance that an object's track breaks, and that a view cuts its mask in two."""
    merged: float = 0.07
    """The chance that two neighbours of one label are one track."""
    ghost: float = 0.3
    """False tracks for each real object."""
    wrong_label: float = 0.01
    """The chance that a view misnames an object, and that most views do."""


_USUAL = Faults()
_CHANCES = ("missed", "split", "merged", "wrong_label")


def faults_at(severity: float, given: Mapping[str, float], usual: Faults = _USUAL) -> Faults:
    """Severity multiplies each size, and the rate behind each chance. `given` overrides it."""
    if not 0 <= severity <= MAX_SEVERITY:
        raise CrossgateError(f"--severity must be from 0 to {MAX_SEVERITY}, not {severity}.")
    rates = {
        name: -math.expm1(severity * math.log1p(-rate)) if name in _CHANCES else severity * rate
        for name, rate in asdict(usual).items()
    }
    for spelled, rate in given.items():
        name = "_".join(spelled.lower().replace("-", " ").split())
        if name not in rates:
            raise CrossgateError(f"Unknown fault {spelled!r}. Use {', '.join(rates)}.")
        most = 1 if name in _CHANCES else MAX_SEVERITY * getattr(Faults, name)
        if not 0 <= rate <= most:
            raise CrossgateError(f"The fault {name} must be from 0 to {most:g}, not {rate}.")
        rates[name] = rate
    return Faults(**rates)
