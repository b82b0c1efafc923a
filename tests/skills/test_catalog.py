"""What follows from each skill being declared once."""

import json
from dataclasses import replace

import pytest

import crossgate
from crossgate import operators
from crossgate.context import Kind
from crossgate.skills.catalog import default_skills
from crossgate.skills.spec import ConstraintSpec, spec_for, spec_manual
from tests.support import answered, route_question, scene, thing

SKILLS = default_skills()
ROOM = scene(thing("bed", (0, 0, 0)), thing("tv", (0, 4, 0)), thing("lamp", (3, 1, 0)))


def test_a_vlm_is_told_of_every_quantity():
    assert len(SKILLS.keys() - {"other"}) == 51
    assert spec_for(*SKILLS).model_json_schema()["properties"]["quantity"]["enum"] == [
        *SKILLS,
        "none",
    ]
    assert all(f"\n- {name}: " in spec_manual(SKILLS) for name in SKILLS)
    assert spec_manual(SKILLS) in crossgate.guide()


@pytest.mark.parametrize("name", SKILLS)
def test_a_vlm_can_write_a_constraint_for_every_quantity(name):
    skill, fields = SKILLS[name], {}
    if "facing" in skill.frames:
        fields = {"frame": "facing", "anchor": "door", "toward": "rug"}
    elif skill.takes_time:
        fields = {"start": "2 s"}
    if "ranking" in skill.needs:
        fields["degree"] = "taller"
    if "metres" in skill.needs:
        fields["length"] = "1 m"
    if "steps" in skill.needs:
        fields["steps"] = [None, "bed"]
    spec = ConstraintSpec(quantity=name, objects=["bed", "tv", "lamp"][: skill.roles[0]], **fields)
    assert "VALUE" in skill.state(spec.as_constraint(SKILLS), "VALUE", spec.objects)


def test_a_route_is_the_same_from_a_form_as_from_its_question():
    given = {"frame": "facing", "anchor": "bed", "toward": "tv", "steps": [None, "lamp"]}
    row = crossgate.measure(ROOM, "route", "lamp", **given)
    assert row.skill_answer == answered(ROOM, route_question("lamp")).skill_answer == "turn right"


@pytest.mark.parametrize(
    ("question", "options", "ran"),
    [
        ("How far is the bed from the tv?", (), "surface_distance"),
        ("How far is the bed from the tv?", ("3 m", "9 m"), "surface_distance match_candidate"),
        ("How far is the bed from the tv, centre to centre?", (), "relative_vector"),
        ("What is the longest side of the bed?", (), "reduce_set"),
        ("How many beds?", (), "cardinality"),
        (
            "Standing by the bed and facing the tv, where is the lamp?",
            (),
            "relative_vector build_ego_basis project_local classify_sector",
        ),
    ],
)
def test_the_trace_lists_the_operators_that_ran_also_from_a_cache(question, options, ran):
    assert set(ran.split()) <= set(operators.__all__)
    for _ in range(2):
        assert json.loads(answered(ROOM, question, *options).trace)["operators"] == ran.split()


def test_only_a_detectors_boxes_are_deduplicated():
    detected = replace(ROOM, contract=replace(ROOM.contract, kind=Kind.DETECTED_BOXES))
    trace = json.loads(answered(detected, "How many beds?").trace)
    assert trace["operators"] == ["deduplicate", "cardinality"]
