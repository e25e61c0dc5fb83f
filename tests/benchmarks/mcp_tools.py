"""Each MCP tool over stdio, on a session that grows between calls, beside a history.

python -m tests.benchmarks.mcp_tools [--frozen EXECUTABLE] [--session MB] [--history MB]
"""

import asyncio
import json
import statistics
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.benchmarks import corpus
from tests.benchmarks.statusline import Session

RUNS = 7


async def measure(environment, arguments):
    session = Session(Path(environment["CLAUDE_CONFIG_DIR"]), arguments.session)
    session.writer.register()
    program, *words = arguments.brimful
    start = time.perf_counter()
    server = StdioServerParameters(command=program, args=[*words, "mcp"], env=environment)
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        print(f"start to the list of tools: {(time.perf_counter() - start) * 1000:.0f} ms")
        print(f"{'tool':<22}{'first ms':>9}{'warm ms':>9}{'bytes':>7}")
        for tool in tools:
            times = []
            for _ in range(1 + RUNS):
                session.grow()
                start = time.perf_counter()
                text = (await client.call_tool(tool.name, {})).content[0].text
                times.append((time.perf_counter() - start) * 1000)
                assert json.loads(text)["ok"], text
            warm = statistics.median(times[1:])
            print(f"{tool.name:<22}{times[0]:9.0f}{warm:9.0f}{len(text.encode()):7}")


if __name__ == "__main__":
    given = corpus.arguments(__doc__)
    with corpus.scratch(corpus.history(given.history)) as environment:
        asyncio.run(measure(environment, given))
