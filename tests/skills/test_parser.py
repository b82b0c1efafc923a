import pytest

from crossgate.operators import Sectors
from crossgate.query.constraint import Constraint
from crossgate.query.options import label_options
from crossgate.skills.catalog import default_skills
from crossgate.skills.evidence import Refusal
from crossgate.vocabulary.names import labels_meant

STANCE = "If I am standing by the stove and facing the tv,"


@pytest.mark.parametrize(
    ("question", "quantity", "roles", "unit"),
    [
        ("How many chair(s) are in this room?", "count", ("chair",), None),
        ("how many pianos are there", "count", ("pianos",), None),
        ("  COUNT THE TRASH CANS. ", "count", ("trash cans",), None),
        ("How far is the sofa from the TV in feet?", "distance", ("sofa", "tv"), "ft"),
        ("How far apart are the bed and the desk?", "distance", ("bed", "desk"), "m"),
        (
            "Measuring from the closest point of each object, what is the distance between "
            "the trash bin and the door (in meters)?",
            "distance",
            ("trash bin", "door"),
            "m",
        ),
        (
            "What is the length of the longest dimension (length, width, or height) of the sofa, "
            "measured in centimeters?",
            "size",
            ("sofa",),
            "cm",
        ),
        ("What is the sofa's longest dimension in centimetres?", "size", ("sofa",), "cm"),
        ("In inches, how tall is the fridge?", "size", ("fridge",), "in"),
    ],
)
def test_wordings(question, quantity, roles, unit):
    objective = default_skills().parse(question).objective
    assert (objective.quantity, objective.roles, objective.unit) == (quantity, roles, unit)


@pytest.mark.parametrize(
    ("ending", "options", "sectors"),
    [
        ("is the sofa to the left or the right of the tv?", [], Sectors.SIDES),
        ("is the sofa to my left, right, or back?", [], Sectors.SIDES_AND_BACK),
        ("is the sofa to my back, left or right?", [], Sectors.SIDES_AND_BACK),
        ("is the sofa to my front-left, front-right, back-left, or back-right?", [], "quadrants"),
        ("where is the sofa?", ["on my left", "on my right", "behind me"], Sectors.SIDES_AND_BACK),
    ],
)
def test_a_direction_fixes_its_frame_and_sectors(ending, options, sectors):
    constraint = default_skills().parse(f"{STANCE} {ending}", label_options(options))
    assert (constraint.frame.origin, constraint.frame.toward) == ("stove", "tv")
    assert (constraint.objective.roles, constraint.objective.sectors) == (("sofa",), sectors)


@pytest.mark.parametrize(
    "question",
    [
        "How many chairs are next to each other?",
        "If I take away one plant, how many plants are there?",
        "I took one plant away. How many plants are there?",
        "I like plants. How many plants are there?",
        "How many chairs are not in this room?",
        "How many chairs are tables?",
        "How many chairs are there at 3 s?",
        "How far is the centre of the sofa from the TV?",
        "How far are the sofa and the TV?",
        "How far is the sofa from the TV in square metres?",
        "How far is the camera from the TV?",
        "How long is the dog in the video?",
        "How far is the sofa from the TV if I move it back?",
    ],
)
def test_a_question_that_is_not_understood_whole_is_not_read(question):
    with pytest.raises(Refusal, match="no skill covers"):
        default_skills().parse(question)


def test_a_constraint_is_frozen_and_validated():
    constraint = default_skills().parse("How many chairs are there?")
    assert Constraint.model_validate_json(constraint.model_dump_json()) == constraint
    with pytest.raises(ValueError, match="frozen"):
        constraint.objective.roles = ("table",)
    with pytest.raises(ValueError, match="2 to 2 object"):
        default_skills()["distance"].constraint(["sofa"])


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("Sofas", ("couch",)),
        ("couches", ("couch",)),
        ("fridge", ("refrigerator",)),
        ("people", ("person",)),
        ("knives", ("knife",)),
        ("tables", ("dining table",)),
        ("coffee table", ()),
        ("red couch", ()),
        ("armchair", ()),
    ],
)
def test_everyday_names_find_labels_and_qualified_ones_do_not(name, found):
    labels = ["couch", "refrigerator", "person", "knife", "dining table", "chair"]
    assert labels_meant([name], labels) == found
