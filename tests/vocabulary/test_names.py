import pytest

from crossgate.vocabulary.names import (
    distinct_labels,
    labels_meant,
    plain_label,
    same_thing,
    worth_searching,
)


@pytest.mark.parametrize(
    ("many", "one"),
    [
        ("Couches", "sofa"),
        ("stoves", "stove"),
        ("microwaves", "microwave"),
        ("book shelves", "bookshelf"),
        ("mattresses", "mattress"),
        ("loveseats", "loveseat"),
        ("vases", "vase"),
        ("people", "person"),
        ("computer mice", "mouse"),
        ("box(es)", "box"),
    ],
)
def test_a_plural_and_its_singular_are_one_label(many, one):
    assert plain_label(many) == plain_label(one) == one
    assert same_thing(many, one)


@pytest.mark.parametrize("name", ["lens", "glasses", "cactus", "scissors", "canvas", "blinds"])
def test_a_name_reaches_a_detector_as_it_was_written(name):
    assert distinct_labels([name.title()]) == (name,)


@pytest.mark.parametrize(
    ("many", "one"), [("knives", "knife"), ("ties", "tie"), ("lenses", "lens")]
)
def test_an_unknown_things_plural_is_still_that_thing(many, one):
    assert distinct_labels([one, many]) == (one,)
    assert labels_meant([many], [one]) == (one,)


def test_a_plural_that_is_another_thing_is_kept_apart():
    assert distinct_labels(["glass", "glasses"]) == ("glass", "glasses")


SEARCHED = ("toilet", "tv", "chest", "table", "clock", "chair", "bed")


@pytest.mark.parametrize(
    "name", ["toilet paper", "tv stand", "chest freezer", "coffee table", "bunk bed", "dog sled"]
)
def test_a_name_that_holds_another_is_searched_for(name):
    assert worth_searching(name, SEARCHED)


@pytest.mark.parametrize(
    "phrase", ["clock mounted", "tv installed", "red chair", "chair by the bed", "tables", "telly"]
)
def test_a_description_or_a_repeat_is_not_searched_for(phrase):
    assert not worth_searching(phrase, SEARCHED)


@pytest.mark.parametrize("name", ["tv", "television", "monitors"])
def test_arkitscenes_label_for_a_screen_is_found(name):
    assert labels_meant([name], ["tv_monitor", "table"]) == ("tv_monitor",)
