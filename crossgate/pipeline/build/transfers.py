"""What a build takes from buckets, and what it pushes to one."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from crossgate._progress import log
from crossgate.context import Store
from crossgate.pipeline.build.manifest import BuildManifest
from crossgate.pipeline.build.request import BuildRequest, download_folder
from crossgate.remote.bucket import Bucket, RemoteError, each
from crossgate.remote.mirror import Mirror
from crossgate.remote.outline import stamp_of
from crossgate.remote.records import read_record


def caught_up(request: BuildRequest, stages: Collection[str] = ()) -> BuildRequest:
    """Pull the scene from where it is to be pushed, since another machine may have built it."""
    if request.push is None:
        return request
    mirror = Mirror(Store(request.store), request.push)
    if (record := read_record(mirror.bucket, request.scene)) is None:
        return request
    mirror.pull(request.scene, record, stages)
    is_theirs = mirror.store.tables(request.scene).name == record.key
    # Frames that the bucket keeps need not be here too.
    has_frames = any(path.startswith("stages/frames/") for path in record.stages)
    return replace(request, needs=()) if is_theirs and has_frames else request


def push(request: BuildRequest) -> None:
    if request.push:
        Mirror(Store(request.store), request.push).push(request.scene)


@contextmanager
def downloaded(request: BuildRequest) -> Iterator[BuildRequest]:
    """Inside this, a bucket's input is at `request.path`. The caller holds the scene's lock."""
    if request.remote is None:
        yield request
        return
    bucket, manifest = Bucket(request.origin), BuildManifest.of(Store(request.store), request.scene)
    log.info("Downloading %s", bucket.url)
    try:
        each(lambda name: bucket.download(name, request.path / name), bucket.list())
        if stamp_of(bucket.list()) != request.remote.stamp:
            raise RemoteError(f"{bucket.url} changed while it was read. Is it still being copied?")
        is_own = manifest is not None and manifest.path == request.origin
        yield replace(request, replace=request.replace or is_own)
    finally:
        shutil.rmtree(download_folder(request.store, request.scene), ignore_errors=True)
