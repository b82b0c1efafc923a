"""A scene's record in a bucket. It is written last, so the scene appears whole or not at all."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from crossgate._errors import CrossgateError
from crossgate._files import parse_object, validate
from crossgate.context import Context
from crossgate.context.store import STAGE_KINDS, check_scene_name, stages_of
from crossgate.remote.bucket import Bucket, RemoteError
from crossgate.remote.folders import Digest

_MOST_BYTES = 64 * 2**20
_KEY = "[A-Za-z0-9_]{1,64}"
_STAGE = f"stages/({'|'.join(STAGE_KINDS)})/{_KEY}"
_LABEL = "[A-Za-z0-9_%.~-]{0,60}-[0-9a-f]{8}"
_Folder = Annotated[
    str, Field(pattern=f"^stages/((frames|geometry)/{_KEY}|masks/{_KEY}/{_LABEL})$")
]


class SceneRecord(BaseModel):
    format: Literal[1] = 1
    key: Annotated[str, Field(pattern=f"^{_KEY}$")]
    """Of the context."""
    tables: Digest
    stages: dict[_Folder, Digest]
    """By their paths in a store."""
    manifest: str | None
    corrections: str | None


def scenes_in(bucket: Bucket) -> list[str]:
    names = (name for name in bucket.list("scenes") if name.endswith(".json"))
    return sorted(name.removesuffix(".json").replace("?/", "?") for name in names)


def read_record(bucket: Bucket, scene: str) -> SceneRecord | None:
    if (content := bucket.read(_name(bucket, scene), _MOST_BYTES)) is None:
        return None
    where = bucket.url_of(_name(bucket, scene))
    try:
        fields = parse_object(content.decode(errors="replace"), where)
        if isinstance(version := fields.get("format"), int) and version > 1:
            raise CrossgateError(f"{where} has the newer format {version}. Upgrade crossgate.")
        return validate(SceneRecord, fields, where)
    except CrossgateError as error:
        raise RemoteError(str(error)) from error


def record_version(bucket: Bucket, scene: str) -> str | None:
    return bucket.version_of(_name(bucket, scene))


def write_record(bucket: Bucket, scene: str, record: SceneRecord, version: str | None) -> bool:
    """False, with nothing written, if the record is no longer at that `version`."""
    return bucket.write_if_unchanged(
        _name(bucket, scene), record.model_dump_json().encode(), version
    )


def stage_of(folder: str) -> str:
    """Each label's masks are a folder within their stage."""
    return "/".join(folder.split("/")[:3])


def check_context(context: Context, scene: str, record: SceneRecord) -> None:
    """Its paths are followed later, to pictures that a VLM is sent, so they must stay inside."""
    stages = stages_of(context.provenance.settings)
    images = (view.image for view in context.trajectory if view.image)
    if (context.scene, context.provenance.key) != (scene, record.key):
        raise RemoteError(f"The tables that the bucket has for {scene!r} are another scene's.")
    if not (
        all(re.fullmatch(_STAGE, stage) for stage in stages)
        and all(re.fullmatch(rf"{_STAGE}/\d+\.jpg", image) for image in images)
        and all(stage_of(folder) in stages for folder in record.stages)
    ):
        raise RemoteError(f"The bucket's {scene!r} names files that are not its own stages.")


def _name(bucket: Bucket, scene: str) -> str:
    name = check_scene_name(scene)
    if mark := bucket.version_mark:
        # A slash, which no scene's name has, breaks up what would be taken for a version.
        name = name.replace(mark, mark.replace("?", "?/"))
    return f"scenes/{name}.json"
