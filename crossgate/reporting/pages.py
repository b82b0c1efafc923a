"""Filling a page's template. Every value is escaped, and the page may load nothing."""

import base64
import hashlib
import io
from functools import cache
from typing import Any

import jinja2

from crossgate.operators import Points
from crossgate.query.units import interval_text
from crossgate.reporting.sketch import LINE_HEIGHT, STYLES, TEXT_SIZE, Sketch, font_file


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


def render(page: str, *, connects: bool = False, **values: Any) -> str:
    """A page that `connects` may call its own server."""
    templates = _templates()
    script = templates.get_template(f"{page}.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return fragment(page, script=script, digest=digest, connects=connects, **values)


def fragment(name: str, **values: Any) -> str:
    return _templates().get_template(f"{name}.html").render(**values)


def as_svg(layers: list[Sketch], caption: list[str]) -> str:
    picture = _templates().get_template("picture.svg")
    return picture.render(layers=layers, caption=caption, step=LINE_HEIGHT + 2)


def as_png(layers: list[Sketch], caption: list[str]) -> bytes:
    """At twice the sketch's size, with lines of text below it."""
    from PIL import Image
    from resvg_py import svg_to_bytes

    svg, fonts = as_svg(layers, caption), [str(font_file())]
    png = svg_to_bytes(svg, background="white", zoom=2, font_files=fonts, skip_system_fonts=True)
    Image.open(io.BytesIO(png)).convert("RGB").save(opaque := io.BytesIO(), "PNG")
    return opaque.getvalue()
