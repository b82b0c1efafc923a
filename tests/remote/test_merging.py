"""Two people correct one scene, and share it through a bucket."""

import pytest

import crossgate
from crossgate.context import Store
from tests.support import scene, thing

ROOM = scene(
    thing("chair", (0, 0, 0.5)),
    thing("chair", (2, 0, 0.5)),
    thing("sofa", (0, 3, 0.5), (2, 1, 1)),
    thing("table", (4, 3, 0.5)),
    name="den",
)


@pytest.fixture(params=["s3", "folder"])
def move(request, s3, run, tmp_path):
    """The stores `ann` and `bob` start with the same scene."""

    def move(way, store, *more):
        url = s3.url if request.param == "s3" else tmp_path / "shared"
        return run("store", way, url, "--store", store, *more)

    Store("ann").save(ROOM)
    move("push", "ann")
    move("pull", "bob")
    return move


def correct(store, *words, **options):
    return crossgate.correct("den", *words, store=store, **options)


def labels(store):
    return sorted(one.label for one in crossgate.load("den", store=store).instances)


def exchange(move):
    for way, store in (("push", "ann"), ("push", "bob"), ("pull", "ann"), ("pull", "bob")):
        move(way, store)
    assert correct("ann") == correct("bob")
    return labels("ann")


def test_someone_who_starts_afresh_erases_nobodys_corrections(move, run):
    correct("ann", "drop", 0)
    move("push", "ann")
    move("pull", "bob")
    run("store", "remove", "den", "--store", "bob")
    Store("bob").save(ROOM)
    correct("bob", "rename", "sofa", "bed")
    move("push", "bob")
    move("pull", "ann")
    assert labels("ann") == ["bed", "chair", "table"]


def test_corrections_of_different_objects_are_merged(move):
    correct("ann", "drop", 0)
    correct("bob", "rename", "sofa", "bed")
    assert exchange(move) == ["bed", "chair", "table"]
    assert not any(one.problem for one in correct("bob"))
    assert move("push", "ann") == move("pull", "bob") == ""


@pytest.mark.parametrize("others", [("rename", "sofa", "bench"), ("drop", "sofa")])
def test_both_sides_of_a_conflict_are_kept_until_one_is_undone(move, others, caplog):
    correct("ann", "rename", "sofa", "bed")
    correct("bob", *others)
    assert "bed" in exchange(move)
    won, lost = correct("bob")
    assert won.problem is None and "conflicts with correction 1" in lost.problem
    assert "conflicts" in caplog.text
    correct("bob", "undo", won.number)
    assert {*exchange(move)} & {"bed", "sofa"} == set()
    assert [one.problem for one in correct("ann")] == [None]


@pytest.mark.parametrize("way", ["push", "pull"])
def test_replace_discards_no_correction(move, way):
    correct("ann", "drop", 0)
    correct("bob", "rename", "sofa", "bed")
    move("push", "ann")
    move(way, "bob", "--replace")
    assert exchange(move) == ["bed", "chair", "table"]


def test_what_both_did_counts_once(move):
    for store in ("ann", "bob"):
        correct(store, "drop", 0)
        correct(store, "add", "lamp", at=(1, 1), size=(0.3, 0.3, 1.6))
    assert exchange(move) == ["chair", "lamp", "sofa", "table"]
    assert not any(one.problem for one in correct("ann"))


def test_a_correction_of_an_added_object_follows_it_through_a_merge(move):
    correct("ann", "add", "lamp", at=(1, 1), size=(0.3, 0.3, 1.6))
    correct("bob", "add", "lamp", at=(5, 5), size=(0.3, 0.3, 1.6))
    correct("bob", "rename", "lamp", "vase")
    exchange(move)
    places = {one.label: one.box.center[0] for one in crossgate.load("den", store="ann").instances}
    assert (places["lamp"], places["vase"]) == (1, 5)


def test_a_push_that_another_overtakes_loses_nothing(s3, run):
    Store("ann").save(ROOM)
    run("store", "push", s3.url, "--store", "ann")
    run("store", "pull", s3.url, "--store", "bob")
    first = s3.get("scenes/den.json")
    correct("ann", "drop", 0)
    run("store", "push", s3.url, "--store", "ann")
    anns = s3.get("scenes/den.json")
    s3.put("scenes/den.json", first)

    def overtake(method, path):
        if method == "PUT" and path.endswith("den.json"):
            s3.before = None
            s3.put("scenes/den.json", anns)

    correct("bob", "rename", "sofa", "bed")
    s3.before = overtake
    run("store", "push", s3.url, "--store", "bob")
    run("store", "pull", s3.url, "--store", "third")
    assert labels("third") == ["bed", "chair", "table"]
