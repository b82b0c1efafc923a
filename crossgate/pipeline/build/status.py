"""Whether a scene is built. Nothing else decides that."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from crossgate._errors import PluginError
from crossgate._files import is_url
from crossgate._progress import log
from crossgate.context import Context
from crossgate.context.checksums import damaged_file
from crossgate.context.store import check_same_input
from crossgate.pipeline.build.backends import geometry_for, new_labels, segmenter_for
from crossgate.pipeline.build.manifest import BuildManifest, is_of_the_camera_alone
from crossgate.pipeline.build.plan import OpenedInput, Plan
from crossgate.pipeline.build.stages import provenance_of, request_key
from crossgate.vocabulary.names import worth_searching


def missing_work(opened: OpenedInput) -> Plan | None:
    """What is left to do, or None if the scene is built. Each step reads more than the one before.

    Raises if the scene's name belongs to another input.
    """
    request, store, manifest = opened.request, opened.store, opened.manifest
    if is_unchanged(opened):
        return None
    stored = store.find(request.scene)
    if stored and _stands(stored, opened):
        return None
    plan = Plan(opened)
    wanted = provenance_of(plan)
    # A damaged context can no longer say whose it is.
    if manifest and not (stored or opened.may_replace):
        check_same_input(request.scene, manifest.path, manifest.digest, wanted)
    if stored and not opened.may_replace:
        made = stored.provenance
        check_same_input(request.scene, made.input_path, made.input_digest, wanted)
    is_current = stored and stored.provenance.key == wanted.key
    return None if is_current and _is_sound(wanted.settings, opened) else plan


def is_unchanged(opened: OpenedInput) -> bool:
    """The first step alone. It reads the manifest, and neither the input nor the context."""
    request, store, manifest = opened.request, opened.store, opened.manifest
    if (
        request.amends
        or request.wanted
        or not manifest
        or is_of_the_camera_alone(manifest.made_with)
    ):
        return False
    made_with, tables = manifest.made_with, store.tables(request.scene)
    return (
        manifest.stamp == opened.fingerprint.key
        and request_key(request.settings) in manifest.requests
        and opened.has_reader_of(made_with)
        and (request.settings.is_auto or _has_same_models(manifest))
        and tables.name == manifest.key
        and not request.last_crash()
        and not damaged_file(tables)
        and _is_sound(made_with, opened)
    )


def _has_same_models(manifest: BuildManifest) -> bool:
    own = manifest.settings
    today = geometry_for(None, own).identity, segmenter_for(None, own).identity
    return today == (manifest.made_with["geometry"], manifest.made_with["segmenter"])


def _stands(stored: Context, opened: OpenedInput) -> bool:
    """Whether it will do, whatever `auto` means here. A laptop must not redo a GPU's work."""
    request, made = opened.request, stored.provenance
    was_asked = request.settings.is_auto and made.settings.get("request") == request_key(
        request.settings
    )
    return (
        (request.amends or (was_asked and not request.wanted))
        and opened.has_reader_of(made.settings)
        and made.input_digest == opened.digest
        and _is_sound(made.settings, opened)
        and not _lacks_labels(stored, opened)
    )


def _lacks_labels(stored: Context, opened: OpenedInput) -> bool:
    wanted, searched = opened.request.wanted, stored.contract.searched
    if is_of_the_camera_alone(stored.provenance.settings):
        return not opened.request.camera_only
    if stored.has_open_vocabulary:
        return False
    if not (searched and any(worth_searching(name, searched) for name in wanted)):
        return False
    try:
        return bool(
            new_labels(segmenter_for(opened.source, opened.request.settings), wanted, searched)
        )
    except PluginError as error:
        log.warning("%s cannot be searched for more labels. %s", stored.scene, error)
        return False


def _is_sound(made_with: Mapping[str, str], opened: OpenedInput) -> bool:
    request = opened.request
    return not any(opened.store.damaged_stages(made_with, request.needs, thorough=request.amends))


def record_built(opened: OpenedInput) -> None:
    """Write the manifest, so that the next run gets no further than the first step."""
    request, store, old = opened.request, opened.store, opened.manifest
    made = store.load(request.scene).provenance
    store.drop_old_tables(request.scene)
    # A copy does not take the place of an original that is still there.
    home, here = Path(old.path if old else made.input_path), request.path.resolve()
    is_elsewhere = is_url(home) or (home.exists() and home.resolve() != here)
    # An input in a bucket always does, or each run would download it.
    is_copy = made.input_path != str(here) and is_elsewhere and not request.remote
    if is_copy or made.input_digest != opened.digest:
        return
    kept = old.requests if old and (request.amends or old.key == made.key) else []
    asked = map(request_key, (request.settings, replace(request.settings, profile="auto")))
    place = request.origin, opened.fingerprint.key, made.input_digest
    manifest = BuildManifest(*place, sorted({*kept, *asked}), made.key, dict(made.settings))
    if manifest != old:
        with store.writing(store.manifest_path(request.scene), request.scene) as draft:
            draft.write_text(json.dumps(asdict(manifest)))
