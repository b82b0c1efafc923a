"""Several pictures as one scene. They are copied into the store, as a folder of frames."""

from collections.abc import Sequence
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate.answering.rows import MAX_IMAGES, stills_name
from crossgate.context import Store
from crossgate.context.checksums import damaged_file

_MAX_BYTES = 256 * 2**20


def gather_stills(images: Sequence[Path | bytes], store: Store) -> Path:
    """The folder is named by their content, so questions on the same pictures share a scene."""
    if len(images) > MAX_IMAGES:
        raise CrossgateError(f"A scene can have at most {MAX_IMAGES} stills. Put more in a folder.")
    name = stills_name(map(_content, images))
    folder = store.root / "stills" / name
    if damaged_file(folder):
        with store.working_on(name):
            store.discard(folder, name)
            with store.writing(folder, name) as draft:
                draft.mkdir()
                for number, image in enumerate(images, start=1):
                    # A picture is read by its content, so the suffix has only to be a picture's.
                    (draft / f"{number}.jpg").write_bytes(_content(image))
    return folder


def _content(image: Path | bytes) -> bytes:
    if isinstance(image, bytes):
        return image
    try:
        if not image.is_file() or image.stat().st_size > _MAX_BYTES:
            raise CrossgateError(f"{image} is not a file of up to 256 MiB.")
        return image.read_bytes()
    except (OSError, ValueError) as error:
        raise CrossgateError(f"Cannot read {image}: {error}.") from error
