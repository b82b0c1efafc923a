import asyncio
import base64
import json
import sys
from concurrent.futures import ThreadPoolExecutor

from mcp import Client, StdioServerParameters

import crossgate
from tests.support import write_jsonl


def test_a_real_client_measures_and_corrects_an_imported_scene(tmp_path):
    boxes = [
        {"scene": "flat", "label": label, "center": [2 * n, 0, 0], "size": [1, 1, 1]}
        for n, label in enumerate(["chair", "chair", "chair", "bed"])
    ]
    crossgate.import_boxes(
        write_jsonl(tmp_path / "b", *boxes), format="boxes", store=tmp_path / "s"
    )
    command = ["-m", "crossgate", "mcp", "--store", str(tmp_path / "s")]

    async def talk():
        async with Client(StdioServerParameters(command=sys.executable, args=command)) as client:

            async def call(tool, **arguments):
                (text,) = (await client.call_tool(tool, arguments)).content
                return json.loads(text.text)

            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert tools == {"scenes", "find", "objects", "ask", "measure", "floor_plan", "correct"}
            assert (await call("scenes"))["scenes"] == ["flat"]
            await call("correct", scene="flat", action="front", arguments=["bed"], toward=0)
            listed = await call("objects", scene="flat")
            assert "3 chair, 1 bed" in listed["sentence"]
            assert [one["front"] for one in listed["objects"]] == [None, None, None, [-1, 0]]

            row = await call("ask", scene="flat", question="How many chairs are there?")
            assert (row["prediction"], row["route"]) == ("3", "evidence")
            assert row["sentence"] == "The number of chairs in the whole scene is 3."
            await call("correct", scene="flat", action="drop", arguments=[2])
            what = {"quantity": "distance", "objects": ["bed", "chair"], "unit": "cm"}
            assert (await call("measure", scene="flat", what=what))["prediction"] == "300"
            viewer = {"position": [6, -2], "heading": 0}
            row = await call("ask", scene="flat", question="Where is the bed?", viewer=viewer)
            assert row["prediction"] == "left"
            what = {"quantity": "tally", "objects": ["chairs behind me"]}
            assert (await call("measure", scene="flat", what=what, viewer=viewer))[
                "prediction"
            ] == "2"
            row = await call("ask", scene="flat", question="How many pianos?")
            assert row["sentence"].startswith("Nothing was measured, because this scene was not")

            picture, _ = (await client.call_tool("floor_plan", {"scene": "flat"})).content
            assert base64.b64decode(picture.data).startswith(b"\x89PNG")
            failed = await client.call_tool("ask", {"scene": str(tmp_path), "question": "Why?"})
            assert failed.is_error and "There is no scene" in failed.content[0].text

    # Another test's browser may hold this thread's event loop.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, talk()).result(timeout=120)
