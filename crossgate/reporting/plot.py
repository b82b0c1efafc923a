"""One answer's evidence as a picture."""

from pathlib import Path

from crossgate._files import output
from crossgate._progress import printable
from crossgate.answering.rows import Answer, Trace
from crossgate.context import Context
from crossgate.query.units import interval_text
from crossgate.reporting.evidence import draw_evidence
from crossgate.reporting.pages import as_png
from crossgate.reporting.plan import backdrop, floor_plan
from crossgate.reporting.sketch import text_width

_WIDTH, _MOST_LINES = 560, 4


def plot_answer(context: Context, row: Answer, path: Path) -> None:
    """With nothing measured it shows the plan, and the reason."""
    trace = Trace.of(row)
    texts = [row.question or ""]
    if trace.constraint and trace.value:
        plan = backdrop(context, _WIDTH, faint=True)
        layers = [plan, draw_evidence(context, trace, plan)]
        notes = (
            interval_text(row.low, row.high, row.unit, row.skill_answer),
            f"confidence {row.confidence:.2f}",
        )
        texts.append(f"Measured: {trace.sentence} ({'; '.join(filter(None, notes))}).")
    else:
        layers = [floor_plan(context, _WIDTH)]
    texts += [row.reason] * (row.route != "evidence")
    with output(path) as draft:
        draft.write_bytes(as_png(layers, [line for text in texts for line in _wrapped(text)]))


def _wrapped(text: str) -> list[str]:
    lines = [""]
    for word in printable(" ".join(text.split())).split():
        if lines[-1] and text_width(f"{lines[-1]} {word}") > _WIDTH - 20:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"]
