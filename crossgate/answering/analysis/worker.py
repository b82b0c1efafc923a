"""Inside the sandbox: run the code on each version of a scene, and print what it answered."""

import contextlib
import io
import json
import math
import pickle
import resource
import sys
from typing import Any

_MAX_TEXT = 300


def _plain(answer: Any, unit: Any) -> str | float:
    import numpy as np

    if isinstance(answer, np.generic):
        answer = answer.item()
    if unit:
        return float(answer.to(unit)) if hasattr(answer, "to") else _wrong(f"an Amount like {unit}")
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return answer if isinstance(answer, str | int | float) else _wrong("text, a number or a bool")


def _wrong(wanted: str) -> str:
    raise TypeError(f"`answer` must be {wanted}")


def main() -> None:
    seconds, memory, output = map(int, sys.argv[1:4])
    caps = {"CPU": seconds + 1, "AS": memory, "FSIZE": output, "NOFILE": 64, "CORE": 0}
    for name, cap in caps.items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (cap, cap))
    sys.path += sys.argv[4:]
    import numpy as np

    from crossgate import operators
    from crossgate.operators.recording import recording

    code, offered, unit, scenes = pickle.load(sys.stdin.buffer)
    tools = {"np": np, "math": math} | {name: getattr(operators, name) for name in offered}
    results: list[dict[str, object]] = []
    for scene in scenes:
        try:
            with contextlib.redirect_stdout(io.StringIO()), recording() as ran:
                exec(code, variables := tools | scene)
            results.append({"value": _plain(variables.get("answer"), unit), "ran": list(ran)})
        except (Exception, SystemExit) as error:
            results.append({"error": f"{type(error).__name__}: {error}"[:_MAX_TEXT]})
            if len(results) == 1:
                break
    print(f"\n{json.dumps(results)}")


if __name__ == "__main__":
    main()
