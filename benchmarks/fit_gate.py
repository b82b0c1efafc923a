"""Remake the gate that crossgate ships. No ARKitScenes room is used, so those can test it.

Usage: fit_gate.py VSIBENCH_FOLDER WORK_FOLDER
"""

import sys
from pathlib import Path

from gate_data import GateData

import crossgate
from crossgate.evaluation.fitting import fit_gate
from crossgate.gating.gate import DEFAULTS

# The stack and the severity of each filming. Most are near what the real captures show.
DENSE = [("paper", 0), ("rgbd", 0.25), ("paper", 0.5), ("rgbd", 1), ("paper", 1), ("rgbd", 2)]
DENSE += [("paper", 3)]
SPARSE = [("video", 0.25), ("video", 0.5), ("video", 1), ("video", 2)]

if __name__ == "__main__":
    data = GateData(Path(sys.argv[1]), Path(sys.argv[2]))
    rooms = "VSI-Bench's ScanNet and ScanNet++ rooms"
    questions = data.questions(data.others, with_singles=True)
    gate = fit_gate(data.samples(questions, data.true), f"the annotated boxes of {rooms}")
    for filmings in (DENSE, SPARSE):
        samples = []
        for seed, (like, severity) in enumerate(filmings):
            samples += data.samples(questions, data.simulated(data.others, like, severity, seed))
        severities = f"severities {filmings[0][1]} to {filmings[-1][1]}"
        gate = fit_gate(samples, f"simulated tours of {rooms}, at {severities}").over(gate)
    questions = data.questions(crossgate.scenes(store=data.detected), with_singles=True)
    source = "Transcrib3D's detected boxes of VSI-Bench's ScanNet rooms"
    gate = fit_gate(data.samples(questions, data.detected), source).over(gate)
    DEFAULTS.write_text(gate.as_json())
