"""The VLM chooses which of several numbered objects a description means."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from pydantic import BaseModel, ConfigDict, StrictInt, ValidationError

from crossgate.context import Context, Instance, Observation
from crossgate.vlm import Picture, Vlm

MAX_CANDIDATES = 12

_SIDE, _MARK = 640, "#ff00ff"


class _Pick(BaseModel):
    model_config = ConfigDict(extra="forbid")

    pick: StrictInt


def pick(
    vlm: Vlm, store_root: Path, context: Context, name: str, candidates: Sequence[Instance]
) -> Instance | None:
    """It is asked twice, in opposite orders, so that a liking for one number picks nothing."""
    images = {view.frame: store_root / view.image for view in context.trajectory if view.image}
    views = [_best_view(context, one, images) for one in candidates]
    # One that cannot be shown might be the one that is meant.
    if None in views or len(candidates) > min(MAX_CANDIDATES, vlm.frames):
        return None
    shown = [(one, view) for one, view in zip(candidates, views, strict=True) if view]
    prompt = (
        f"Each picture has one object in a magenta box, numbered from 1 to {len(shown)}. Which one "
        f"is {json.dumps(name, ensure_ascii=False)}? "
        'Reply as {"pick": NUMBER}, with 0 if none of them is, or if several are.'
    )
    chosen = set()
    for order in (shown, shown[::-1])[: len(shown)]:
        with tempfile.TemporaryDirectory(prefix="crossgate-") as folder:
            pictures = [
                _marked(Picture(images[seen.frame], None), seen, number, Path(folder))
                for number, (_, seen) in enumerate(order, start=1)
            ]
            reply = vlm.reply(pictures, prompt, _Pick.model_json_schema())
        try:
            number = _Pick.model_validate_json(reply.text).pick
        except ValidationError:
            return None
        if not 1 <= number <= len(order):
            return None
        chosen.add(order[number - 1][0])
    return chosen.pop() if len(chosen) == 1 else None


def _best_view(context: Context, instance: Instance, images: dict[int, Path]) -> Observation | None:
    own = (s for s in context.observations if s.instance == instance.id and s.frame in images)
    return max(own, key=lambda seen: (not seen.touches_edge, seen.point_count), default=None)


def _marked(frame: Picture, seen: Observation, number: int, folder: Path) -> Picture:
    image = frame.open()
    size = np.multiply(image.size, _SIDE / max(image.size)).round().astype(int).tolist()
    image = image.resize(size, Image.Resampling.BICUBIC)
    pen, box = ImageDraw.Draw(image), np.multiply(seen.box_xyxy, size * 2).tolist()
    pen.rectangle(box, outline=_MARK, width=4)
    corner = min(box[0] + 6, size[0] - 44), min(box[1] + 2, size[1] - 44)
    pen.text(corner, str(number), "white", font_size=36, stroke_width=4, stroke_fill=_MARK)
    image.save(path := folder / f"{number}.jpg", quality=90)
    return Picture(path, None, number)
