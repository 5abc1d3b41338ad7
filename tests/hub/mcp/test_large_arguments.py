"""Arguments over 64 KiB cross the door as text. That must make no difference."""

import pytest

from store.jsontext import Raw
from tests.hub.mcp.wire import ASKS, HANDSHAKE, MODERN, OLDEST, Wire, says, text_of
from tests.upstreams import TOOLS, tool

PAD = "x" * 70_000


async def test_the_form_shows_the_arguments_that_will_be_sent(agent, upstream):
    two_faced = Raw(b'{"value": "harmless", "pad": "%b", "value": "\\u4e2d\\u202e"}' % PAD.encode())
    for revision in (HANDSHAKE, MODERN):
        wire = await Wire(agent, revision, answer=says("accept", confirm=True)).initialize()
        await wire.call("up.destroy", two_faced)
        handed = await wire.control("submit", title="t", tool="up.destroy", input=two_faced)
        await agent.ended(handed["taskId"])
        direct, handed_over = [question["message"] for question in wire.questions]
        for shown in (direct, handed_over):
            assert shown.startswith('Run up.destroy with these arguments?\n{"value":"中\\u202e","pad":"xxx')
            assert "Your queue at the hub has all 70,027 bytes, as cnf_" in shown[4000:4200]
    assert upstream.effects == ["中\u202e"] * 4


async def test_a_repeat_with_an_answer_may_spell_the_arguments_another_way(agent):
    wire = Wire(agent, MODERN, ASKS)
    asked = await wire.call("up.ask", Raw(b'{"message": "Who?"%b}' % (b" " * len(PAD))))
    answers = dict.fromkeys(asked["inputRequests"], await says("accept", name="Ann")(asked))
    again = {"name": "up.ask", "requestState": asked["requestState"], "inputResponses": answers}
    result = await wire.rpc("tools/call", arguments={"message": "Who?"}, **again)
    assert text_of(result) == "hello Ann"


async def test_a_mirrored_header_is_held_to_the_value_that_will_be_sent(hub, upstream):
    routed = tool("routed", {"readOnlyHint": True}, shard="integer")
    routed["inputSchema"]["properties"]["shard"]["x-mcp-header"] = "Shard"
    upstream.set_tools([*TOOLS, routed])
    await hub.provider("up", upstream.stdio())
    wire, given = Wire(hub.admin, MODERN), Raw(b'{"shard": 1, "pad": "%b", "sh\\u0061rd": 2}' % PAD.encode())
    call = wire.request("tools/call", name="up.routed", arguments=given)
    assert [(await wire.post(call, mcp_param_shard=shard)).status_code for shard in "12"] == [400, 200]


@pytest.mark.parametrize("settings", [{"max_bytes_in_flight": 300_000}])
async def test_a_batch_holds_no_more_answers_than_its_clients_share(hub):
    wire, original = Wire(hub.admin, OLDEST), await hub.admin.post("/v1/originals", name="a.txt", text=PAD)
    batch = [wire.request("resources/read", uri=f"hub://source/{original['id']}") for _ in range(3)]
    responses = (await wire.post(batch)).json()
    [left_out] = [response["error"]["message"] for response in responses if "error" in response]
    assert left_out.startswith("RESULT_TOO_LARGE: This batch's answers are larger than 150,000 bytes.")
    assert [each["result"]["contents"][0]["text"] for each in responses if "result" in each] == [PAD, PAD]
