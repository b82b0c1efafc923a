"""From one question to one answer: formalise, measure, gate, prompt and read the reply."""

from crossgate.answering.answerer import Answerer, Call, Mode
from crossgate.answering.rows import Answer, Question

__all__ = ["Answer", "Answerer", "Call", "Mode", "Question"]
