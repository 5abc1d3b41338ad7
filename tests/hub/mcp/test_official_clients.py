"""The same tour of the hub with each official SDK, in each era."""

import asyncio
import json
from pathlib import Path

import httpx2
import pytest
import trio
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

from tests.hub.mcp.peers import EVERYTHING, needs_peers, node
from tests.hub.mcp.wire import HANDSHAKE, MODERN, ODD_TOOL
from tests.upstreams import Upstream


async def python_tour(url, token, mode, folder):
    """On asyncio, since the SDK leaves generators unclosed, which trio reports."""
    return await trio.to_thread.run_sync(asyncio.run, _python_tour(url, token, mode))


async def _python_tour(url, token, mode):
    async def agree(context, question):
        return ElicitResult(action="accept", content={"confirm": True})

    async def hear(step, total, message):
        progress.append(step)

    progress = []
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}, trust_env=False) as http,
        Client(
            streamable_http_client(url, http_client=http), mode=mode, elicitation_callback=agree
        ) as client,
    ):
        tools = [tool.name for tool in (await client.list_tools()).tools]
        done = await client.call_tool("fixture.test_tool_with_progress", progress_callback=hear)
        confirmed = await client.call_tool("up.destroy", {"value": "a"})
        status = await client.call_tool("hub.task_status", {"taskId": done.meta["hub/taskId"]})
        evidence = await client.read_resource(f"hub://evidence/{done.meta['hub/evidenceId']}")
        prompt = await client.get_prompt("fixture.test_simple_prompt")
        return {
            "revision": client.protocol_version,
            "tools": tools,
            "progress": progress,
            "confirmed": confirmed.content[0].text,
            "phase": status.structured_content["phase"],
            "evidence": evidence.contents[0].text,
            "prompt": prompt.messages[0].content.text,
            "resources": [resource.uri for resource in (await client.list_resources()).resources],
        }


async def typescript_tour(url, token, mode, folder):
    run = await node(Path(__file__).with_name("client.cjs"), url, mode, folder=folder, HUB_AGENT_TOKEN=token)
    assert run.returncode == 0, run.stderr.decode()
    return json.loads(run.stdout)


@pytest.mark.parametrize("tour", [python_tour, pytest.param(typescript_tour, marks=needs_peers)])
@pytest.mark.parametrize(("mode", "revision"), [("legacy", HANDSHAKE), ("auto", MODERN)])
async def test_an_official_client_gets_all_of_the_hub(hub, agent, tmp_path, tour, mode, revision):
    await hub.provider("fixture", EVERYTHING)
    with Upstream(tmp_path / "odd") as odd:
        odd.set_tools([ODD_TOOL])
        await hub.provider("odd", odd.stdio())
        seen = await tour(f"{hub.url}/mcp", agent.token, mode, tmp_path)
    assert {"hub.submit", "up.echo", "odd.shaped"} < set(seen.pop("tools"))
    assert "test://static-text" in seen.pop("resources")
    assert json.loads(seen.pop("evidence"))["content"] == [{"type": "text", "text": "Done."}]
    assert seen == {
        "revision": revision,
        "progress": [0, 50, 100],
        "confirmed": "wrote a",
        "phase": "delivered",
        "prompt": "Simple.",
    }


@needs_peers
async def test_the_typescript_sdk_answers_and_cancels_through_task_handles(hub, agent, tmp_path):
    script = Path(__file__).with_name("tasks.cjs")
    run = await node(script, f"{hub.url}/mcp", folder=tmp_path, HUB_AGENT_TOKEN=agent.token)
    assert run.returncode == 0, run.stderr.decode()
    assert json.loads(run.stdout) == ["input_required", "completed", "hello Ann", "OUTCOME_UNKNOWN"]
