import pytest

from store.tasks import confirmations
from tests.cli import Cli
from tests.hub.mcp.wire import Wire, both_eras, code_of, says, text_of
from tests.hubs import refused

DOOMED = {"value": "a"}


async def request_for(wire, arguments=DOOMED):
    result = await wire.call("up.destroy", arguments)
    assert code_of(result) == "CONFIRMATION_REQUIRED"
    request = result["_meta"]["hub/error"]["details"]
    assert request.pop("link").endswith(request["confirmationId"])
    return request


async def confirm(person, request):
    path = f"/v1/confirmations/{request['confirmationId']}/confirm"
    return await person.post(path, argsDigest=request["argsDigest"])


async def test_the_refusal_gives_the_model_no_means_to_confirm(agent):
    result = await Wire(agent).call("up.destroy", DOOMED)
    details = result["_meta"]["hub/error"]["details"]
    assert details["summary"] == 'up.destroy {"value":"a"}'
    assert "Ask your user" in text_of(result)
    assert not any(word in text_of(result) for word in (details["argsDigest"], "hub confirm", "/v1"))


@both_eras
async def test_the_digest_in_meta_confirms_those_arguments_once(agent, upstream, revision):
    wire = Wire(agent, revision)
    digest = (await request_for(wire))["argsDigest"]
    assert code_of(await wire.call("up.destroy", {"value": "b"}, confirmation=digest)) == "CONFIRMATION_STALE"
    for _ in range(2):
        assert (
            text_of(await wire.call("up.destroy", DOOMED, confirmation=digest, idempotencyKey="key-0001"))
            == "wrote a"
        )
    for _ in range(2):
        assert code_of(await wire.call("up.destroy", DOOMED, confirmation=digest)) == "CONFIRMATION_STALE"
    assert upstream.effects == ["a"]


@both_eras
@pytest.mark.parametrize("tool", ["up.destroy", "hub.submit"])
async def test_elicitation_shows_the_arguments_and_confirms_them(hub, agent, upstream, revision, tool):
    wire = await Wire(agent, revision, answer=says("accept", confirm=True)).initialize()
    result = await wire.call(
        tool, DOOMED if tool == "up.destroy" else {"title": "t", "tool": "up.destroy", "input": DOOMED}
    )
    await agent.ended(result["_meta"]["hub/taskId"])
    [question] = wire.questions
    assert '"value": "a"' in question["message"]
    assert (upstream.effects, await hub.admin.get("/v1/confirmations")) == (["a"], [])


@both_eras
async def test_anything_but_a_yes_leaves_the_call_in_the_persons_queue(hub, agent, upstream, revision):
    for answer in (
        says("decline"),
        says("accept"),
        says("accept", confirm=False),
        says("cancel", confirm=True),
    ):
        await request_for(await Wire(agent, revision, answer=answer).initialize())
    assert (upstream.effects, len(await hub.admin.get("/v1/confirmations"))) == ([], 1)


async def test_the_person_lets_one_repeat_through(hub, agent, upstream):
    wire, bea = Wire(agent), await hub.person("bea")
    request = await request_for(wire)
    assert await hub.admin.get("/v1/confirmations") == [request]
    assert await bea.get("/v1/confirmations") == []
    for person, asked, code in [
        (agent, request, "FORBIDDEN_ACTION"),
        (bea, request, "TARGET_NOT_FOUND"),
        (hub.admin, request | {"argsDigest": "other"}, "CONFIRMATION_STALE"),
    ]:
        with refused(code):
            await confirm(person, asked)
    assert (
        code_of(await wire.call("hub.respond", {"taskId": request["confirmationId"]})) == "TARGET_NOT_FOUND"
    )
    await confirm(hub.admin, request)
    await request_for(Wire(bea))
    await request_for(wire, {"value": "b"})
    assert text_of(await wire.call("up.destroy", DOOMED)) == "wrote a"
    await request_for(wire)
    assert upstream.effects == ["a"]


async def test_a_confirmation_expires(hub, agent):
    wire = Wire(agent)
    await confirm(hub.admin, await request_for(wire))
    await hub.skip(confirmations.LIFE)
    request = await request_for(wire)
    await hub.skip(confirmations.LIFE)
    assert await hub.admin.get("/v1/confirmations") == []
    with refused("TARGET_NOT_FOUND"):
        await confirm(hub.admin, request)


async def test_the_oldest_request_makes_room_for_a_new_one(hub, agent, monkeypatch):
    monkeypatch.setattr(confirmations, "MAX_OPEN", 2)
    requests = [await request_for(Wire(agent), {"value": value}) for value in "abc"]
    assert await hub.admin.get("/v1/confirmations") == [requests[2], requests[1]]


async def test_the_command_shows_all_of_a_request_and_confirms_or_declines_it(hub, agent, upstream, tmp_path):
    cli, wire, long = Cli(hub, tmp_path), Wire(agent), {"value": f"{'x' * 70_000}\x1b[2Jend"}
    wanted, unwanted = [
        (await request_for(wire, arguments))["confirmationId"] for arguments in (long, DOOMED)
    ]
    assert 'up.destroy {"value":"a"}' in (await cli("confirm")).stdout
    await cli.refused("FORBIDDEN_ACTION", "confirm", wanted)
    await Cli(hub, tmp_path, agent).refused("FORBIDDEN_ACTION", "confirm", wanted, "--yes")
    assert "x\\u001b[2Jend" in (await cli("confirm", wanted, stdin="y\n", terminal=True)).stdout
    await cli("confirm", unwanted, "--decline")
    assert await cli.json("confirm") == []
    await wire.call("up.destroy", long)
    await request_for(wire)
    assert upstream.effects == [long["value"]]
