import json
import re

import pytest

from crossgate.answering.prompt import Form
from crossgate.answering.replies import read_reply
from crossgate.operators import Unit
from crossgate.query.options import label_options
from crossgate.skills.catalog import default_skills

SIDES = Form(label_options(["A. left", "B. right", "C. back", "D. front"]))
METRES, COUNT = Form(numeric=True, unit=Unit.METRE), Form(numeric=True)
CHAIRS = Form(numeric=True, counted=["chair"])


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("B", "B"),
        ("b.", "B"),
        ("**B**", "B"),
        ("(C) back", "C"),
        ("B. right", "B"),
        ("B. It is not on the left, as A says.", "B"),
        ("The answer is (B).", "B"),
        ("The answer is b", "B"),
        ("Answer:\nB", "B"),
        ('{"answer": "D"}', "D"),
        ("The answer is A because the lamp is not on the right.", "A"),
        ("The answer is B because the lamp is not on the left", "B"),
        ("The answer is A. Wait, it is behind me, so the answer is C.", "C"),
        ("If the answer is A, the lamp would be seen. I choose D.", "D"),
        ("The answer is: right", "B"),
        (r"So $\boxed{\text{C}}$", "C"),
        ("<answer>A. left</answer>", "A"),
        ("Option A is wrong. Option C fits.", "C"),
        ("A is correct", "A"),
        ("I think it is D", "D"),
        ("A lamp is on the right.", "B"),
        ("It is on the right, not on the left.", "B"),
        ("It isn't on the left but on the right.", "B"),
        ("The sofa is on the left and the door in front, so the lamp is on the right.", "B"),
        ("C is the best answer, since A and B are in view.", "C"),
        ("The answer is not A. It is B.", "B"),
        ("Answer: A\nThe answer is certainly not C.", "A"),
        ("If it were left I'd pick A. But it is right, so B.", "B"),
        ("If I face the sofa, the lamp is on the left.", "A"),
        ("The answer is B. Wait, let me check. Yes.", "B"),
        ("If I were standing by the sofa, the lamp would be on my left.", "A"),
        ("答案是B", "B"),
        ("\uff22", "B"),
        ("The answer is B. Wait, no, it's C.", None),
        ("It is unclear whether the lamp is on the left.", None),
        ("It is not on the left.", None),
        ("The answer is not A.", None),
        ("The answer is A or B.", None),
        ("A. left\nB. right", None),
        ("I cannot tell if it is left.", None),
        ("It is front-left.", None),
        ("left or right", None),
        ("E", None),
        ("[THINK]The answer is A. No, see frame 3.[/THINK]B", "B"),
        ("◁think▷The answer is D.◁/think▷ C", "C"),
        ("<Reasoning>The answer is A.</Reasoning>\nB", "B"),
        ("<|begin_of_thought|>Answer: A<|end_of_thought|>D", "D"),
        ("<|channel|>analysis<|message|>Answer: A<|end|><|channel|>final<|message|>C", "C"),
        ("B <reasoning>At first the answer is A.</reasoning>", "B"),
        ("<thinking>The answer is A, unless", None),
        ("We get \\boxed{\\alpha > B}.\nAnswer: C", "C"),
        ("Right", "B"),
        ("To the left.", "A"),
        ("Left. The door hides it at first.", "A"),
        ("The lamp is to the right of the sofa.", "B"),
        ("It's on your left side.", "A"),
        ("It is in front of me.", "D"),
        ("You should turn back.", "C"),
        ("All right, I have no idea.", None),
        ("All right.", None),
        ("Right, let me look at the frames.", None),
        ("You are right.", None),
        ("That's right.", None),
        ("Nothing is left.", None),
        ("I'll be right back.", None),
        ("I have to go back and look again.", None),
        ("The camera left the room too soon.", None),
        ("The front door hides it.", None),
        ("It is right there in the video.", None),
        ("Is it on the left?", None),
        ("", None),
    ],
)
def test_reading_a_letter(reply, letter):
    assert read_reply(reply, SIDES) == letter


@pytest.mark.parametrize(
    ("reply", "form", "number"),
    [
        ("2.66", METRES, "2.66"),
        ("2.66.", METRES, "2.66"),
        ("The sofa is 266 centimeters.", METRES, "2.66"),
        ("Measured in 3D: 2.5", METRES, "2.5"),
        ("In frame 5 the sofa is seen whole, and it is 2.04 metres long", METRES, "2.04"),
        ("In frame 5, 2.04 metres", METRES, "2.04"),
        ("In frames 3 and 4 it is about 2.1", METRES, "2.1"),
        ("At 3.5 s it is 2 away", METRES, "2"),
        ("The 3 seats span 2.1 m (6.9 ft).", METRES, "2.1"),
        ("5 feet 11 inches", METRES, "1.80"),
        ("It is 2 m, not 3 m.", METRES, "2"),
        ("The door is 0.8 m wide, so the sofa is about 2.4 m.", METRES, "2.4"),
        (r"\boxed{2.4\text{ m}}", METRES, "2.4"),
        ("2.4\nThe door is 0.8 m wide.", METRES, "2.4"),
        ("The door is 0.8 m and the sofa 2.4 m.", METRES, None),
        ("2-3 m", METRES, None),
        ("between 2 and 3 metres", METRES, None),
        ("12 square metres", METRES, None),
        ("2,66", METRES, None),
        ("In frame 5.", METRES, None),
        ("-30 degrees", Form(numeric=True, unit=Unit.DEGREE), "-30"),
        ("1,200", COUNT, "1200"),
        ("Across the 8 frames I count 3 chairs", COUNT, "3"),
        ("There are three in the room.", COUNT, "3"),
        ("There are no chairs here.", COUNT, "0"),
        ("1.5e3", COUNT, None),
        ("One.", COUNT, "1"),
        ("The 2nd image shows 4.", COUNT, "4"),
        ("2 by the desk and 1 by the door, 3 in total", COUNT, "3"),
        ("1. Look.\n2. Count.\nThere are 4.", COUNT, "4"),
        ("2 by the desk and 1 by the door", COUNT, None),
        ("two or three", COUNT, None),
        ("No one can tell", COUNT, None),
        ("One of the frames is dark.", COUNT, None),
        ("twenty-one", COUNT, "21"),
        ("Twenty two chairs", COUNT, "22"),
        ("There are fourteen.", COUNT, "14"),
        ("two hundred", COUNT, None),
        ("2 thousand", COUNT, None),
        ("2 chairs here and 2 chairs there.", COUNT, None),
        ("There are 3 chairs. All 3 are red.", COUNT, "3"),
        ("A chair is on one side and another beside it.", COUNT, None),
        ("There are fifteen chairs and two tables.", CHAIRS, "15"),
        ("4 wooden chairs stand 2 m from 1 sofa.", CHAIRS, "4"),
        ("There are 2 chairs at the table and 1 at the desk.", CHAIRS, None),
        ("Several chairs around 1 table.", CHAIRS, None),
        ("In the 360° pan there are 4.", CHAIRS, "4"),
        ("I see 2 pictures on the wall in picture 5.", Form((), True, None, ["picture"]), "2"),
        ("2.4 ± 0.2 m", METRES, "2.4"),
        ("240 cm +/- 20 cm", METRES, "2.40"),
        ("I'm 90% sure it is 2.4", METRES, "2.4"),
        ("It is difficult to measure. However, it is about 2 m.", METRES, "2"),
        ("Its size is unclear. I estimate 2 m.", METRES, "2"),
        ("2½ m", METRES, None),
        ("two and a half metres", METRES, None),
        ("two point four", METRES, None),
        ("more than 2 m", METRES, None),
        ("The TV is 55 inches, and the distance cannot be determined.", METRES, None),
        ("I cannot tell.", COUNT, None),
        ("[THINK]The answer is 3 meters.[/THINK]1.5", METRES, "1.5"),
        ("In metres, it is 1.5.", METRES, "1.5"),
        ('{"answer": 1.5}', METRES, "1.5"),
        ('{"answer": "1.5"}', METRES, "1.5"),
        ("About 1.5 (from the door's width)", METRES, "1.5"),
        ("Etwa 150 Zentimeter.", METRES, None),
        ("Unos 150 centímetros", METRES, None),
        ("In Zentimetern: 150", METRES, None),
        ("大约 150 厘米。", METRES, None),
        ("厘米: 150", METRES, None),
        ("The distance in centimetres is 150.", METRES, None),
        ("150 (cm)", METRES, None),
        ("The answer is 3 steps.", METRES, None),
        ("About 60 in.", METRES, None),
        ("About 5'", METRES, None),
        ('55"', METRES, None),
        ("40%", METRES, None),
    ],
)
def test_reading_a_number(reply, form, number):
    assert read_reply(reply, form) == number


def test_a_count_is_read_as_one_of_what_was_asked_about():
    question = "How many sofas are in this room?"
    form = Form.of(question, (), default_skills().parse(question))
    assert read_reply("I see 2 couches and 3 chairs.", form) == "2"


@pytest.mark.parametrize(
    ("question", "options", "reply", "letter"),
    [
        ("Which is closest to the tv?", ["chair", "bed"], "The chair is closer to the TV.", "A"),
        ("Which is closest to the tv?", ["chair", "bed"], "The bed is the nearest.", "B"),
        ("Which is closest to the tv?", ["chair", "bed"], "The closest one is the bed.", "B"),
        ("Which is closest to the tv?", ["chair", "bed"], "The chair is far away.", None),
        ("Which is closest to the tv?", ["chair", "bed"], "I only see a blurred chair.", None),
        ("Is the door open?", ["yes", "no"], "Yes, it is.", "A"),
        ("Is the door open?", ["yes", "no"], "No, the door is shut.", "B"),
        ("Is the door open?", ["yes", "no"], "There is no frame that shows it.", None),
        ("Is the door open?", ["yes", "no"], "No idea.", None),
    ],
)
def test_an_option_that_is_only_mentioned_is_not_chosen(question, options, reply, letter):
    assert read_reply(reply, Form.of(question, label_options(options), None)) == letter


def test_free_text_is_kept_but_for_its_tags():
    assert [read_reply(x, Form()) for x in ("It is blue.", "Hm <answer>blue</answer>", " ")] == [
        "It is blue.",
        "blue",
        None,
    ]


def test_the_public_wordy_replies(data):
    for row in map(json.loads, (data / "faults/replies.jsonl").read_text().splitlines()):
        form = SIDES if row["kind"] == "letter" else METRES
        assert read_reply(row["reply"], form) == row["expected"]


@pytest.mark.parametrize(("form", "reply"), [(SIDES, "\n\nD"), (METRES, " 2.04"), (COUNT, "3")])
def test_what_a_server_is_held_to_can_be_read(form, reply):
    assert re.fullmatch(form.pattern, reply) and read_reply(reply, form) == reply.strip()
    assert not re.fullmatch(form.pattern, "In frame 5") and Form().pattern is None
