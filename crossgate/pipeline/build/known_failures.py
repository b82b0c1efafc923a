"""What scheduled runs have set aside, so that each failure is reported once."""

from contextlib import suppress
from pathlib import Path

from crossgate._errors import CrossgateError
from crossgate._files import atomic, key_of
from crossgate._version import code_digest
from crossgate.context import Store
from crossgate.pipeline.build.report import BuildReport
from crossgate.pipeline.build.request import BuildRequest, fingerprint_of


class KnownFailures:
    """Made between triage and building, it takes those that are known out of the report."""

    def __init__(self, store: Store, report: BuildReport) -> None:
        self._store, self._report = store, report
        requests = {request.origin: request for request in report.requests}
        # Triage finds its failures afresh in each run, so for those the reason counts too.
        found = {**report.failures, **report.problems}
        suspects = found | dict.fromkeys((request.origin for request in report.pending), "")
        self._keys = {
            at: key_of(self._state(requests.get(at)), why) for at, why in suspects.items()
        }
        for origin, key in self._keys.items():
            with suppress(OSError, ValueError):
                known, _, reason = self._note(origin).read_text(encoding="utf-8").partition("\n")
                if known == key:
                    report.pass_over(origin, reason)

    def update(self) -> None:
        """Call it once the run has reported its failures."""
        report = self._report
        for origin in {*self._keys, *(request.origin for request in report.requests)}:
            # If a note cannot be written, the failure is only reported again.
            with suppress(OSError):
                if origin in report.lasting and origin in report.failures:
                    with atomic(self._note(origin)) as draft:
                        text = f"{self._keys[origin]}\n{report.failures[origin]}"
                        draft.write_text(text, encoding="utf-8", errors="replace")
                elif origin not in report.known:
                    self._note(origin).unlink(missing_ok=True)

    def _state(self, request: BuildRequest | None) -> object:
        """All that could end its failure."""
        with suppress(CrossgateError):
            if request:
                stored = self._store.tables(request.scene).name
                asked = request.scene, request.settings.as_stored(), request.replace
                return fingerprint_of(request).key, asked, stored, code_digest()
        return None

    def _note(self, origin: str) -> Path:
        return self._store.root / "failures" / key_of(origin)
