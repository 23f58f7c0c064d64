"""`probe mcp` with the official Python client."""

import asyncio
import json
import re
import unittest

from mcp.client.client import Client
from mcp.client.stdio import StdioServerParameters
from mcp.types import CallToolResult, ImageContent, TextContent
from scratch import PROBE, Scratch

VIDEO = {"video": "shapes.mp4"}


def text_of(result: CallToolResult) -> str:
    text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
    assert not result.is_error, text
    return text


class Server(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        self.scratch = Scratch()
        self.addCleanup(self.scratch.folder.cleanup)
        self.server = StdioServerParameters(
            command=PROBE, args=["mcp", str(self.scratch.path)], env=self.scratch.environment
        )

    async def test_an_agent_indexes_searches_looks_and_answers(self) -> None:
        steps: list[float] = []

        async def note(progress: float, total: float | None, message: str | None) -> None:
            steps.append(progress)

        async with Client(self.server) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            self.assertEqual(list(tools), ["list_videos", "search", "index_video", "run_cell", "look"])
            self.assertIn("`search_in_shots(query", tools["run_cell"].description or "")
            self.assertIn('"shapes.mp4": not indexed', text_of(await client.call_tool("list_videos")))

            indexed = text_of(await client.call_tool("index_video", VIDEO, progress_callback=note))
            self.assertEqual(json.loads(indexed.splitlines()[0])["n_shots"], 7)
            self.assertGreater(len(steps), 1)
            self.assertEqual(steps, sorted(set(steps)))

            search = {"code": 'let hit = search_in_shots("a triangle")[0];', "question": "When is the triangle?"}
            text_of(await client.call_tool("run_cell", VIDEO | search))
            looked = await client.call_tool("look", VIDEO | {"frames": "zoom(hit, 0, 2)"})
            self.assertEqual([type(part) for part in looked.content], [TextContent, ImageContent] * 2)
            self.assertEqual(text_of(looked), "6.9 s (0:06)\n8.3 s (0:08)")
            answered = text_of(await client.call_tool("run_cell", VIDEO | {"code": "final_answer(hit.start, [hit])"}))

        (recording,) = re.findall("^Recording: (.*)", answered, re.MULTILINE)
        self.assertEqual(json.loads(self.scratch.probe("replay", recording, "--json"))["evidence"], [[6.2, 9.0]])

    async def test_cancelled_indexing_leaves_no_index(self) -> None:
        started = asyncio.Event()

        async def note(progress: float, total: float | None, message: str | None) -> None:
            started.set()

        async with Client(self.server, mode="legacy") as client:
            indexing = asyncio.create_task(client.call_tool("index_video", VIDEO, progress_callback=note))
            await started.wait()
            indexing.cancel()
            await asyncio.gather(indexing, return_exceptions=True)
            # Calls on one video take turns, so this one begins when the first has stopped.
            self.assertIn("there is no index yet", text_of(await client.call_tool("index_video", VIDEO)))
