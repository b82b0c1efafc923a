"""The CROSS paper's Table 11, from a download of VSI-Bench. A rerun does only what is left."""

import argparse
import logging
import subprocess
import sys
import zipfile
from pathlib import Path

import crossgate

# Each row's mode, and the frames of its context as a share of the video's.
ROWS = {
    "cross": ("skills", 1),
    "direct": ("video", 1),
    "half-frame-context": ("context", 0.5),
    "context": ("context", 1),
    "screened": ("screened", 1),
}


def unpacked(download: Path, out: Path) -> Path:
    """The folder of videos. The hub's copy has one archive for each source."""
    archives = sorted(download.glob("*.zip"))
    if all((download / one.stem).is_dir() for one in archives):
        return download
    for archive in archives:
        if not (done := out / "videos" / f".{archive.name}.done").exists():
            with zipfile.ZipFile(archive) as files:
                files.extractall(done.parent)
            done.touch()
    return out / "videos"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("download", type=Path, help="the folder with test.jsonl and the videos")
    parser.add_argument("--vlm", help="a server's URL; without it, only the contexts are built")
    parser.add_argument("--out", type=Path, default=Path("table11"))
    parser.add_argument("--profile", default="paper")
    parser.add_argument("--frames", type=int, default=64)
    given = parser.parse_args()
    found = [*given.download.glob("test.jsonl"), *given.download.glob("test-*-of-00001.parquet")]
    if not found:
        parser.error(f"{given.download} holds no test.jsonl")
    questions, videos = found[0], unpacked(given.download, given.out)

    def run(share: float, **options: object) -> list[crossgate.Answer]:
        frames = round(share * given.frames)
        where = {"videos": videos, "store": given.out / f"store-{frames}"}
        return crossgate.answer(questions, profile=given.profile, frames=frames, **where, **options)

    # The contexts come first, so that one GPU can serve the VLM afterwards.
    rows = run(1) + run(0.5)
    if given.vlm:
        settings = {"form": "video", "decoding": "paper", "formalise": False}
        settings |= {"check": False, "decides": True}
        vlm = crossgate.VlmSettings(given.vlm, frames=given.frames, **settings)
        files = [str(given.out / f"{name}.jsonl") for name in ROWS]
        for out, (mode, share) in zip(files, ROWS.values(), strict=True):
            rows += run(share, vlm=vlm, mode=mode, out=out)
    if failed := [row for row in rows if row.has_failed]:
        raise SystemExit(f"{len(failed)} rows failed. The first: {failed[0].reason}")
    if given.vlm:
        score = ["score", questions, files[0], *(f"--against={one}" for one in files[1:])]
        sys.exit(subprocess.call([sys.executable, "-m", "crossgate", *score]))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("crossgate").setLevel(logging.INFO)
    try:
        main()
    except crossgate.CrossgateError as error:
        raise SystemExit(str(error)) from None
