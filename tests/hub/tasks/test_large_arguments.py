import pytest

from store import jsontext
from tests.hubs import new_key, refused, text_of

RECORD = b'{"id": 18446744073709551617, "load": 0.250, "id": 7},'


def arguments(size, text=b'"hello"', last=b"0"):
    """As a client may write them: with spaces, a repeated key and a number that could be shorter."""
    return jsontext.Raw(b'{"text": %b, "more": [%b%b]}' % (text, RECORD * (size // len(RECORD)), last))


@pytest.mark.parametrize("size", [1000, 100_000, 1_200_000], ids=["loop", "thread", "process"])
async def test_arguments_are_checked_and_stored_alike_wherever_they_are_parsed(agent, size):
    given, key = arguments(size), new_key()
    parsed = jsontext.decode(given)

    first = await agent.call("up.echo", given, idempotencyKey=key)
    over_mcp = await agent.rpc(
        "tools/call", name="up.echo", arguments=parsed, _meta={"hub/idempotencyKey": key}
    )
    work = {"title": "Echo", "tool": "up.echo", "input": given}
    handed = await agent.rpc("tools/call", name="hub.submit", arguments=work)

    assert (over_mcp["_meta"]["hub/taskId"], text_of(over_mcp)) == (first["taskId"], "hello")
    assert (await agent.get(f"/v1/evidence/{first['evidenceId']}"))["argsDigest"] == jsontext.digest(parsed)
    for task_id in (first["taskId"], handed["structuredContent"]["taskId"]):
        assert (await agent.request("GET", f"/v1/tasks/{task_id}/input")).content == jsontext.encode(parsed)
    with refused("INVALID_PAYLOAD", "do not fit the schema of up.echo: text") as caught:
        await agent.call("up.echo", arguments(size, text=b"5"))
    assert caught.value.details == {"path": "text"}
    for last, cause in {
        b'"\xff"': "not valid JSON",
        b"[" * 130 + b"]" * 130: "deeper",
        b"": "not valid JSON",
    }.items():
        with refused("INVALID_PAYLOAD", cause):
            await agent.call("up.echo", arguments(size, last=last))
    with refused("INVALID_PAYLOAD", "arguments"):
        await agent.call("up.echo", [parsed])
