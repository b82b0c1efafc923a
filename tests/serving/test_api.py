"""The real server, called as a program would."""

import asyncio
import gc
import json
import shutil
import socket
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event
from urllib.parse import quote

import httpx
import pytest

import crossgate
from benchmarks.library.served import served
from crossgate.agents.warm_store import WarmStore
from crossgate.context import Store
from crossgate.context.locks import last_crash
from tests.support import cli, contents, flip_a_bit, scene, thing, wait_for

COUNT = "How many chairs are there?"


def count_in(client, name):
    reply = client.post("/api/ask", json={"scene": name, "question": COUNT})
    return reply.raise_for_status().json()["skill_answer"]


def correct(client, name, action, *arguments, **options):
    body = {"action": action, "arguments": arguments, **options}
    return client.post(f"/api/scenes/{quote(name)}/corrections", json=body)


def test_each_route_gives_what_its_public_function_does(client, home):
    row = {"id": 7, "scene_name": "room", "Question": COUNT, "options": ["2", "3"], "answer": "B"}
    own = crossgate.ask("room", COUNT, options=["2", "3"], store=home.root)
    assert client.post("/api/ask", json=row).json() == vars(replace(own, id=7))
    what = {"scene": "room", "quantity": "distance", "objects": ["sofa", "tv"], "unit": "cm"}
    own = crossgate.measure("room", "distance", "sofa", "tv", unit="cm", store=home.root)
    assert client.post("/api/measure", json=what).json() == vars(own)
    listed = client.get("/api/scenes").json()
    assert [one["scene"] for one in listed] == [q.scene for q in crossgate.quality(store=home.root)]
    found = client.get("/api/find", params={"phrase": "a fridge"}).json()
    assert [one["scene"] for one in found["matches"]] == ["room"]
    assert client.get("/api/scenes/room").json()["counts"]["chair"]["count"] == 3
    assert "sofa" in client.get("/api/scenes/room/plan").text
    assert client.get("/api/scenes/room/plan?format=png").content.startswith(b"\x89PNG")
    first = client.get("/api/scenes/room/frames").json()[0]
    assert first["objects"]
    assert client.get(f"/api/scenes/room/frames/{first['frame']}").content.startswith(b"\xff\xd8")
    described = client.get("/openapi.json").json()
    assert {"/api/ask", "/api/find", "/api/scenes/{scene}/corrections"} <= described["paths"].keys()
    assert "prediction" in described["components"]["schemas"]["Answer"]["properties"]


@pytest.mark.parametrize(
    ("question", "read"),
    [
        ("How tall is it?", "How tall is table 2?"),
        ("What is its height?", "What is the height of table 2?"),
        ("How far is it from the sofa?", "How far is table 2 from the sofa?"),
        ("How far is it from the chair to the sofa?", None),
        ("Does the sofa have a pillow on it?", None),
    ],
)
def test_it_is_the_given_object_unless_the_question_has_its_own(client, flat, question, read):
    row = client.post("/api/ask", json={"scene": flat, "question": question, "it": 2}).json()
    assert row["question"] == (read or question) and row["skill_answer"]


def test_it_may_be_an_object_that_its_name_passes_over_as_a_repeat(client, save_flat):
    name = save_flat("repeated", thing("sofa", (0, 3, 0.3), (1.5, 0.8, 0.6), score=0.2))
    row = client.post("/api/ask", json={"scene": name, "question": "How long is it?", "it": 8})
    assert row.json()["skill_answer"] == "1.50"


def test_a_correction_or_a_rebuild_from_anywhere_is_seen_at_once(client, home, flat, save_flat):
    built = client.get(f"/api/scenes/{flat}").json()["built"]
    assert count_in(client, flat) == "1"
    assert correct(client, flat, "rename", 3, "chair", built=built).json()[0]["number"] == 1
    assert count_in(client, flat) == "2"
    crossgate.correct(flat, "undo", store=home.root)
    assert count_in(client, flat) == "1"
    save_flat(flat, thing("chair", (7, 0, 0.45), (0.5, 0.5, 0.9)), key="again")
    assert count_in(client, flat) == "2"
    assert correct(client, flat, "drop", 1, built=built).status_code == 409
    assert client.get(f"/api/scenes/{flat}/corrections").json() == []
    home.remove(flat)
    assert client.get(f"/api/scenes/{flat}").status_code == 404


def test_nothing_but_the_empty_shell_is_given_without_the_token(server):
    address = server.link.partition("#")[0]
    assert address.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=address, trust_env=False) as stranger:
        assert stranger.get("/").text == stranger.get("/scenes/room").text
        assert "frame-ancestors 'none'" in stranger.get("/").headers["content-security-policy"]
        paths = ("/api/scenes", "/pages/scenes/room", "/openapi.json", "/mcp", "/api/ask")
        for token in ({}, {"Authorization": "Bearer"}, {"Authorization": "Bearer wrong"}):
            for method in ("GET", "POST"):
                assert {stranger.request(method, p, headers=token).status_code for p in paths} == {
                    401
                }


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_no_other_host_or_origin_is_served_even_with_the_token(client, header):
    for path in ("/", "/api/scenes", "/mcp"):
        reply = client.get(path, headers=header)
        assert reply.status_code == 403 and "access-control-allow-origin" not in reply.headers


def test_no_request_names_a_file_outside_the_store(client, home, room_capture, tmp_path):
    before = home.scenes()
    for name in (str(room_capture), "../scenes/room", "..", f"file://{room_capture}", "a\0b", ""):
        assert client.post("/api/ask", json={"scene": name, "question": COUNT}).status_code == 404
    for field in ("store", "skills", "gate"):
        what = {"scene": "room", "quantity": "count", "objects": ["sofa"], field: str(tmp_path)}
        assert client.post("/api/measure", json=what).status_code == 422
    assert client.get("/api/scenes/..%2F..%2Fscenes%2Froom").status_code == 404
    assert home.scenes() == before

    room = home.load("room")
    outside = shutil.copy(home.root / room.trajectory[0].image, tmp_path / "outside.jpg")
    views = tuple(replace(view, image=str(outside)) for view in room.trajectory)
    home.save(replace(room, scene="foreign", trajectory=views))
    assert client.get("/api/scenes/foreign/frames/0").status_code == 400
    assert "base64" not in client.get("/pages/scenes/foreign").text
    home.remove("foreign")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 422),
        (b"[" * 60_000, 400),
        (b'{"scene": "room"}', 422),
        (b'{"scene": "room", "question": " "}', 400),
        (b'{"scene": "\\ud800", "question": "\\ud800"}', 400),
        (b'{"scene": "room", "question": "Where?", "viewer": {"position": [NaN, 0]}}', 400),
        (b'{"scene": "room", "question": "How tall is it?", "it": 999}', 400),
        (b" " * 70_000, 413),
        (iter([b" " * 1000] * 70), 413),
    ],
    ids=range(9),
)
def test_a_bad_request_is_refused_with_its_cause(client, body, status):
    reply = client.post("/api/ask", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == status and reply.text


def test_a_body_that_is_not_marked_as_json_is_told_so(client):
    assert "Content-Type" in client.post("/api/ask", data={"scene": "room"}).json()["detail"]


def test_a_damaged_scene_is_listed_first_and_costs_only_itself(client, home, flat):
    flip_a_bit(home.tables(flat) / "instances.parquet")
    assert client.get("/api/scenes").json()[0]["kind"] == "damaged"
    assert "damaged" in client.get(f"/api/scenes/{flat}").json()["detail"]
    assert flat in client.get("/api/find?phrase=a sofa").json()["cannot_tell"]
    home.remove(flat)


def call_tools(client, *calls):
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared._httpx_utils import create_mcp_http_client

    async def talk():
        http = create_mcp_http_client({"Authorization": client.headers["Authorization"]})
        async with (
            http,
            Client(streamable_http_client(f"{client.base_url}mcp", http_client=http)) as mcp,
        ):
            tools = {tool.name for tool in (await mcp.list_tools()).tools}
            return tools, [json.loads((await mcp.call_tool(*one)).content[0].text) for one in calls]

    # Another test's browser may hold this thread's event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, talk()).result(timeout=120)


def test_mcp_is_offered_over_http(client, flat):
    confirm = "correct", {"scene": flat, "action": "rename", "arguments": [3, "chair"]}
    _, (_, row) = call_tools(client, confirm, ("ask", {"scene": flat, "question": COUNT}))
    assert row["skill_answer"] == "2"


def test_read_only_with_a_vlm_answers_and_changes_nothing(store, vllm):
    before = contents(store)
    with served(store, "--read-only", "--vlm", vllm.url, token="a-given-token") as running:
        assert "a-given-token" not in running.link
        row = running.client.post("/api/ask", json={"scene": "room", "question": "Is it cosy?"})
        assert row.json()["vlm_outcome"] and "image_url" in vllm.seen[-1]["parts"]
        opened, asked = (
            [],
            {"scene": "room", "question": "Napping on the sofa, which way is the tv for me?"},
        )
        vllm.write = lambda *_: opened.append(1) or '{"quantity": "none", "objects": []}'
        for times in (1, 2):
            running.client.post("/api/ask", json=asked).raise_for_status()
            assert len(opened) == times
        assert correct(running.client, "room", "drop", "sofa").status_code == 403
        assert "correct" not in call_tools(running.client)[0]
        assert 'id="correct"' not in running.client.get("/pages/scenes/room").text
    assert contents(store) == before


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 1 and "Cannot listen on 127.0.0.1" in done.stderr


def test_eight_clients_ask_while_two_correct_and_their_scene_is_built_again(client, home, capture):
    crossgate.build(capture, name="busy", store=home.root)
    done = Event()

    def keep_asking():
        counts = []
        while not done.wait(0.1):
            counts.append(count_in(client, "busy"))
        return counts

    def add_vases(y):
        for x in range(8):
            correct(client, "busy", "add", "vase", at=[x, y], size=[0.2] * 3).raise_for_status()

    with ThreadPoolExecutor(11) as pool:
        try:
            askers = [pool.submit(keep_asking) for _ in range(8)]
            options = "--name", "busy", "--frames", 20, "--store", home.root
            build = pool.submit(cli, "build", capture, *options)
            add_vases(0)
            # These meet the build, which holds the scene.
            wait_for(lambda: build.done() or last_crash(home.root, "busy"))
            list(pool.map(add_vases, (1, 2)))
            assert build.result().returncode == 0
        finally:
            done.set()
    assert all(set(one.result()) == {"3"} for one in askers)
    made = client.get("/api/scenes/busy/corrections").json()
    assert [(one["number"], one["problem"]) for one in made] == [(n + 1, None) for n in range(24)]
    assert client.get("/api/scenes/busy").json()["built"] == home.load("busy").provenance.key
    home.remove("busy")


def test_contexts_stay_within_the_memory_that_is_allowed():
    for name in "abc":
        Store().save(scene(thing("sofa", (0, 0, 0)), name=name))
    warm = WarmStore(Store(), megabytes=1)

    def held(name):
        with warm.using(name) as own:
            crossgate.ask(own.context, "What is next to the sofa?")
            return weakref.ref(own.context)

    first = held("a")
    assert held("a")() is first() is not None
    held("b")
    gc.collect()
    assert first() is None
