"""How often a VLM's constraint is valid, and right. The questions are model-written."""

from typing import Any

from benchmarks.library.files import Setup
from benchmarks.library.processes import CROSSGATE, seconds
from crossgate import VlmSettings
from crossgate.answering import Answer, Question
from crossgate.answering.analysis.probes import gist
from crossgate.context import Store
from crossgate.pipeline.batch.settings import AnswerSettings, open_answerer
from crossgate.query.constraint import Constraint
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import Obstacle
from crossgate.skills.spec import ConstraintSpec


def draft(quantity: str, *objects: str, **fields: Any) -> ConstraintSpec:
    return ConstraintSpec.model_validate({"quantity": quantity, "objects": objects, **fields})


def facing(target: str, anchor: str, toward: str, **fields: Any) -> ConstraintSpec:
    return draft("direction", target, frame="facing", anchor=anchor, toward=toward, **fields)


CASES = {
    "I keep losing count of the chairs. Could you tell me?": draft("count", "chairs"),
    "We need seats for guests, so how many chairs do we own?": draft("count", "chairs"),
    "A cable must run the distance from the tv to the sofa. How long?": draft(
        "distance", "tv", "sofa"
    ),
    "Between the table and the fridge, how much walking room is left?": draft(
        "distance", "table", "fridge"
    ),
    "I am buying a cover and need the sofa's length in inches.": draft(
        "size", "sofa", dimension="length", unit="in"
    ),
    "What height does the fridge reach?": draft("size", "fridge", dimension="height"),
    "I want to carpet it all. What floor area is that?": draft("area"),
    "Leaving the sofa, would I reach the tv or the fridge by the shortest walk?": draft(
        "closest", "sofa", "tv", "fridge"
    ),
    "Napping upright on the sofa, which way is the fridge for me?": draft(
        "direction", "fridge", frame="object", anchor="sofa"
    ),
    "If the tv had eyes, on which side would it see the table?": draft(
        "direction", "table", frame="object", anchor="tv"
    ),
    "I lean on the table and watch the tv. Which way is the sofa?": facing("sofa", "table", "tv"),
    "Having just left the fridge for the table, which side is the tv on?": facing(
        "tv", "fridge", "table"
    ),
    "Call the way from sofa to tv north. Where does the fridge then lie from the sofa?": facing(
        "fridge", "sofa", "tv", compass="north"
    ),
    "As photo 3 was taken, where was the sofa for the photographer?": draft(
        "direction", "sofa", frame="camera", start="image 3"
    ),
    "What ground did the camera cover along its whole path?": draft("path length"),
    "How many chairs are wobbly?": None,
    "How long has the sofa been here?": None,
    "Where was the table made?": None,
    "Is the fridge far too loud?": None,
    "Which side of the sofa is more worn?": None,
}


def run(setup: Setup) -> None:
    store = Store(setup.work / "demo")
    seconds(*CROSSGATE, "demo", "--vlm", "none", "--store", store.root)
    context, valid, right, wrong = store.load("crossgate-demo"), 0, 0, []
    with open_answerer(AnswerSettings(VlmSettings(setup.vlm)), store) as answerer:
        analyst = answerer.analyst
        assert analyst is not None
        for text, truth in CASES.items():
            question = Question(context.scene, text)
            reading = analyst.read(text, ())
            written = reading if isinstance(reading, Constraint) else None
            is_valid = (
                isinstance(reading, Constraint) or reading.obstacle is Obstacle.NOT_UNDERSTOOD
            )
            is_right = is_valid and gist(written) == gist(
                truth.as_constraint(default_skills()) if truth else None
            )
            valid, right = valid + is_valid, right + is_right
            if written and not is_right:
                prepared = answerer.prepare(question, context)
                wrong.append(prepared if isinstance(prepared, Answer) else prepared.row)
    injected = sum(row.route == "evidence" for row in wrong)
    highest = max((row.confidence for row in wrong), default=0)
    print(f"Of {len(CASES)}: {valid} valid, {right} right. Trust: {analyst.trust:.2f}.")
    print(f"Of {len(wrong)} wrong ones, {injected} were injected; top confidence {highest:.2f}.")
