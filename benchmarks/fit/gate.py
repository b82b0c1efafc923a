"""The gate that crossgate ships. No simulated ARKitScenes room is used, so those test it."""

from functools import partial

from benchmarks.library.files import Setup
from benchmarks.library.probes import record_features
from benchmarks.library.samples import GateData, as_people_count
from crossgate.evaluation.fitting import fit_gate
from crossgate.gating.gate import DEFAULTS, KindFit
from crossgate.gating.stacks import Stack

# The stack and the severity of each filming. Most are near what the real captures show.
DENSE = [("paper", 0), ("rgbd", 0.25), ("paper", 0.5), ("rgbd", 1), ("paper", 1), ("rgbd", 2)]
DENSE += [("paper", 3)]
SPARSE = [("video", 0.25), ("video", 0.5), ("video", 1), ("video", 2)]
ROOMS = "VSI-Bench's ScanNet and ScanNet++ rooms"


def run(setup: Setup) -> None:
    data = GateData(setup)
    boxes = data.run({"annotated": data.annotated, "detected": data.detected})
    gate = fit_gate(boxes["annotated"], f"the annotated boxes of {ROOMS}")
    source = "Transcrib3D's detected boxes of ScanNet rooms"
    gate = fit_gate(as_people_count(boxes["detected"]), source).over(gate)
    for filmings in (DENSE, SPARSE):
        jobs = {
            f"fit {like} {severity}": partial(data.simulated, like, severity, seed, held_out=False)
            for seed, (like, severity) in enumerate(filmings)
        }
        source = f"simulated tours of {ROOMS}, at severities {filmings[0][1]} to {filmings[-1][1]}"
        gate = fit_gate(as_people_count(data.all_of(jobs)), source).over(gate)
    source = "real captures, videos and stills, each fused from several subsets of its frames"
    real = fit_gate(as_people_count(data.all_of(data.real_rooms())), source).kinds[
        Stack.OPEN_VOCABULARY
    ]
    # Too few real rooms have a known floor area.
    filled = KindFit(
        fitted_on=f"{real.fitted_on}; area is from simulation",
        tasks=real.tasks | {"area": gate.kinds[Stack.DENSE_DEPTH].tasks["area"]},
    )
    kinds = gate.kinds | {Stack.OPEN_VOCABULARY: filled}
    DEFAULTS.write_text(gate.model_copy(update={"kinds": kinds}).as_json())
    record_features()
