"""Filling a page's template. Every value is escaped, and the page may load nothing."""

import base64
import hashlib
from functools import cache
from typing import Any

import jinja2

from crossgate.operators import Points
from crossgate.reporting.sketch import STYLES, TEXT_SIZE
from crossgate.skills.units import interval_text


def _coordinates(points: Points) -> str:
    return " ".join(f"{value:.1f}".removesuffix(".0") for value in points.ravel().tolist())


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("crossgate.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["coordinates"] = _coordinates
    environment.globals |= {"styles": STYLES, "text_size": TEXT_SIZE, "interval": interval_text}
    return environment


def render(page: str, **values: Any) -> str:
    templates = _templates()
    script = templates.get_template(f"{page}.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template(f"{page}.html").render(script=script, digest=digest, **values)
