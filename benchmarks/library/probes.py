"""The gate's features on a fixed room. If they change, the shipped fit is out of date."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from crossgate.answering.measuring import measure_question
from crossgate.context import (
    Appearance,
    Basis,
    Context,
    Contract,
    Estimate,
    Instance,
    Kind,
    Provenance,
)
from crossgate.gating import facts_of
from crossgate.perception.fusion import fusion_version
from crossgate.simulation import living_room
from crossgate.skills.catalog import default_skills
from crossgate.vocabulary.name_vectors import vector_of

FITTED_TO = Path(__file__).with_name("fitted_features.json")
_QUESTIONS = (
    "How many chairs are there?",
    "How long is the sofa?",
    "How far is the table from the tv?",
    "Which is closer to the sofa, the tv or the fridge?",
    "If I am standing by the sofa and facing the tv, is the fridge to my left or right?",
    "Is there a chair next to the table?",
)


def _room(by_looks: bool) -> Context:
    random, instances = np.random.default_rng(0), []
    for number, piece in enumerate(living_room().furniture):
        score, error = random.uniform(0.4, 1), random.uniform(0.02, 0.2)
        one = Instance(number, piece.label, score, piece.box, (error,) * 3, views=2 + number)
        looks = Appearance(np.asarray(vector_of(piece.label), float), score)
        instances.append(replace(one, appearance=looks) if by_looks else one)
    known, labels = Estimate(Basis.PRIOR, 0.1, ""), tuple(sorted({i.label for i in instances}))
    kind = Kind.SPARSE_POINTS if by_looks else Kind.DETECTED_BOXES
    contract = Contract(kind, known, known, floor_found=True, searched=labels)
    return Context("probe", contract, Provenance("probe", "", "", {}), tuple(instances))


def probed_features() -> dict[str, Any]:
    probed: dict[str, Any] = {"fusion": fusion_version()}
    for context in map(_room, (False, True)):
        for question in _QUESTIONS:
            evidence = measure_question(question, (), context, default_skills()).evidence
            assert evidence is not None
            facts = facts_of(evidence, context)
            features = [*facts.features.items(), ("ceiling", facts.ceiling)]
            probed[f"{context.contract.kind}: {question}"] = " ".join(
                f"{name}={value:z.1f}" for name, value in sorted(features)
            )
    return probed


def record_features() -> None:
    FITTED_TO.write_text(json.dumps(probed_features(), indent=1) + "\n")
