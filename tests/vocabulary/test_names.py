import pytest

from crossgate.vocabulary.names import plain_label, same_thing


@pytest.mark.parametrize(
    ("many", "one"),
    [
        ("Couches", "sofa"),
        ("stoves", "stove"),
        ("microwaves", "microwave"),
        ("book shelves", "bookshelf"),
        ("knives", "knife"),
        ("mattresses", "mattress"),
        ("ties", "tie"),
        ("vases", "vase"),
        ("people", "person"),
        ("computer mice", "mouse"),
        ("box(es)", "box"),
    ],
)
def test_a_plural_and_its_singular_are_one_label(many, one):
    assert plain_label(many) == plain_label(one) == one
    assert same_thing(many, one)
