"""The CROSS paper's Table 2, without its code-writing arms. A rerun does only what is left."""

import argparse
import logging
import subprocess
import sys
from pathlib import Path

import crossgate

# Each column's store and mode.
COLUMNS = {
    "video": ("predicted", "video"),
    "predicted-base": ("predicted", "context"),
    "predicted-cross": ("predicted", "skills"),
    "true-base": ("true", "context"),
    "true-cross": ("true", "skills"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--videos", type=Path, required=True)
    parser.add_argument("--boxes", type=Path, required=True, help="the scenes' true boxes")
    parser.add_argument("--format", default="vsi-meta", help="of those boxes")
    parser.add_argument("--vlm", required=True, help="a server's URL")
    parser.add_argument("--out", type=Path, default=Path("table2"))
    parser.add_argument("--profile", default="paper")
    given = parser.parse_args()
    crossgate.import_boxes(given.boxes, format=given.format, store=given.out / "true")
    as_in_the_paper = {"formalise": False, "check": False, "decides": True}
    vlm = crossgate.VlmSettings(given.vlm, form="video", decoding="paper", **as_in_the_paper)
    files = [given.out / f"{name}.jsonl" for name in COLUMNS]
    for out, (store, mode) in zip(files, COLUMNS.values(), strict=True):
        how = {"vlm": vlm, "mode": mode, "profile": given.profile, "store": given.out / store}
        rows = crossgate.answer(given.questions, videos=given.videos, out=out, **how)
        if failed := [row for row in rows if row.has_failed]:
            raise SystemExit(f"{len(failed)} rows failed. The first: {failed[0].reason}")
    score = ["score", given.questions, files[0], *(f"--against={one}" for one in files[1:])]
    return subprocess.call([sys.executable, "-m", "crossgate", *score])


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    try:
        sys.exit(main())
    except crossgate.CrossgateError as error:
        raise SystemExit(str(error)) from None
