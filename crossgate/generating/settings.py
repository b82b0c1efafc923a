"""What decides the rows of a training set."""

from dataclasses import dataclass

from crossgate._errors import CrossgateError
from crossgate._files import key_of
from crossgate.generating.wordings import wordings

# benchmarks/accuracy/generated.py measures what the first two give.
CONFIDENCE, DOUBT, PER_SKILL, TEST_SHARE = 0.85, 0.03, 4, 0.1


@dataclass(frozen=True)
class Settings:
    only: tuple[str, ...]
    """The skills to ask about."""
    confidence: float = CONFIDENCE
    doubt: float = DOUBT
    per_skill: int = PER_SKILL
    test_share: float = TEST_SHARE
    frames: int | None = None
    worked: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if unknown := [name for name in self.only if name not in wordings()]:
            known = ", ".join(sorted(wordings()))
            raise CrossgateError(f"No questions are made for {unknown[0]!r}. Choose from: {known}.")
        if not 0 <= self.confidence < 1:
            raise CrossgateError("--confidence must be at least 0, and under 1.")
        if not 0 <= self.doubt <= 1:
            raise CrossgateError("--doubt must be from 0 to 1.")
        if not 0 <= self.test_share <= 1:
            raise CrossgateError("--test-share must be from 0 to 1.")
        if self.per_skill < 1:
            raise CrossgateError("--per-skill must be at least 1.")
        if self.frames is not None and self.frames < 2:
            raise CrossgateError("--frames must be at least 2.")

    def split_of(self, scene: str) -> str:
        """By the name alone, so that adding scenes moves none from one split to the other."""
        draw = int(key_of(self.seed, scene)[:8], 16) / 16**8
        return "test" if draw < self.test_share else "train"
