import base64

import pytest

from hub.mcp import stored
from store import jsontext
from tests.hub.mcp.peers import EVERYTHING
from tests.hub.mcp.wire import MODERN, RpcError, Wire, both_eras, code_of

SKILL = "---\nname: review\ndescription: Reviews a change.\nversion: 1.2.0\n---\nRead notes.md, and mind $ARGUMENTS.\n"
COMMAND = "---\ndescription: Fixes an issue.\n---\nFix $0 for $100 in $1, not $branch. !`date`\n"


async def content(wire, uri):
    [only] = (await wire.rpc("resources/read", uri=uri))["contents"]
    return only


async def is_absent(wire, uri):
    with pytest.raises(RpcError) as refusal:
        await content(wire, uri)
    return refusal.value.code == (-32602 if wire.revision == MODERN else -32002)


@both_eras
async def test_an_original_is_read_back_exactly_by_those_who_may(hub, revision):
    wire, bea = Wire(hub.admin, revision), Wire(await hub.person("bea"), revision)
    notes = await wire.control("upload_original", name="notes.md", text="\ufeffé\r\n")
    encoded = base64.b64encode(b"\xff\x00").decode()
    secret = await wire.control("upload_original", name="key.bin", base64=encoded, private=True)
    shared_uri, secret_uri = f"hub://source/{notes['id']}", f"hub://source/{secret['id']}"
    assert (await content(bea, shared_uri))["text"] == "\ufeffé\r\n"
    assert (await content(wire, secret_uri))["blob"] == encoded
    assert await bea.names("resources") == [shared_uri]
    for uri in (secret_uri, f"hub://artifact/{notes['id']}", "hub://", "other://thing"):
        assert await is_absent(bea, uri)


async def test_the_list_pages_through_what_the_caller_may_read(hub, agent, monkeypatch):
    monkeypatch.setattr(stored, "PAGE_SIZE", 2)
    await (await hub.person("bea")).call("up.mirror")
    made = [f"hub://evidence/{(await agent.call('up.mirror'))['evidenceId']}" for _ in range(3)]
    first = await Wire(agent).rpc("resources/list")
    second = await Wire(agent).rpc("resources/list", cursor=first["nextCursor"])
    assert [each["uri"] for each in first["resources"] + second["resources"]] == made[::-1]
    assert "nextCursor" not in second


@both_eras
async def test_a_providers_resources_and_prompts_are_governed_and_leave_evidence(hub, revision):
    provider = await hub.provider("wiki", EVERYTHING, declaration={"readers": ["admin"]})
    wire, bea = Wire(hub.admin, revision), Wire(await hub.person("bea"), revision)
    assert await wire.names("resources") == ["test://static-binary", "test://static-text"]
    page = await wire.rpc("resources/read", uri="test://template/7/data")
    assert page["contents"][0]["text"] == "The data at test://template/7/data"
    assert page.get("cacheScope") == ("private" if revision == MODERN else None)
    evidence = await hub.admin.get(f"/v1/evidence/{page['_meta']['hub/evidenceId']}")
    assert evidence["tool"] == "template:main/wiki/test://template/{id}/data"
    assert code_of(await wire.call(evidence["tool"])) == "TARGET_NOT_FOUND"
    assert not any(":" in each["name"] for each in await hub.admin.get("/v1/tools"))

    arguments = {"arg1": "a", "arg2": "b"}
    prompt = await wire.rpc(
        "prompts/get", name="wiki.test_prompt_with_arguments", arguments=arguments | {"more": "c"}
    )
    assert jsontext.decode(prompt["messages"][0]["content"]["text"]) == arguments
    with pytest.raises(RpcError, match="arg1"):
        await wire.rpc("prompts/get", name="wiki.test_prompt_with_arguments")

    assert await is_absent(wire, "test://undeclared")
    assert await is_absent(wire, "test://template/7/8/data")
    assert await is_absent(bea, "test://static-text")
    assert await bea.names("prompts") == []
    await hub.admin.post(f"/v1/assets/{provider}/disable")
    assert await is_absent(wire, "test://static-text")


async def test_no_provider_passes_for_another_that_has_the_same_uri(hub):
    ids, wire = [await hub.provider(name, EVERYTHING) for name in ("one", "two")], Wire(hub.admin)
    assert f"hub://provider/{ids[1]}/test://static-text" in await wire.names("resources")
    for uri in ("test://static-text", "test://template/7/data"):
        with pytest.raises(RpcError, match="Several providers"):
            await content(wire, uri)
        read = await wire.rpc("resources/read", uri=f"hub://provider/{ids[1]}/{uri}")
        assert (await hub.admin.get(f"/v1/evidence/{read['_meta']['hub/evidenceId']}"))["provider"] == "two"


async def test_a_server_is_not_asked_for_features_that_it_does_not_declare(agent, upstream):
    assert upstream.count("prompts/list") + upstream.count("resources/list") == 0


@both_eras
async def test_a_pushed_skill_is_a_prompt_only_while_it_is_approved(hub, revision):
    wire = Wire(await hub.admin.agent(), revision)
    files = [{"path": "review/SKILL.md", "text": SKILL}, {"path": "review/my notes.md", "text": "Be kind."}]
    proposal = await wire.control("push_skill", files=files)
    assert await wire.names("prompts") == []
    await hub.admin.decide(proposal)
    prompt, asset_id = (
        await wire.rpc("prompts/get", name="review", arguments={"arguments": "x"}),
        proposal["assets"][0]["id"],
    )
    body, attachments = (message["content"]["text"] for message in prompt["messages"])
    assert body == "Read notes.md, and mind $ARGUMENTS.\n"
    [asset] = await hub.admin.get("/v1/assets", kind="skill-package")
    assert (prompt["_meta"]["hub/sha256"], prompt["_meta"]["hub/version"]) == (asset["sha256"], "1.2.0")
    [uri] = await wire.names("resources")
    assert attachments.endswith(f"my notes.md: {uri}")
    assert (await content(wire, uri))["text"] == "Be kind."
    await hub.scope("other")
    assert await is_absent(Wire(await hub.person("bea", scope="other"), revision), uri)
    await hub.admin.post(f"/v1/assets/{asset_id}/disable")
    assert await wire.names("prompts") == []
    assert await is_absent(wire, uri)


async def test_only_a_commands_declared_arguments_are_substituted(hub):
    wire = Wire(hub.admin)
    await hub.admin.decide(
        await wire.control("push_skill", files=[{"path": ".claude/commands/fix.md", "text": COMMAND}])
    )
    [listed] = (await wire.rpc("prompts/list"))["prompts"]
    assert listed["arguments"] == [{"name": "arg1"}, {"name": "arg2"}]
    prompt = await wire.rpc(
        "prompts/get", name="fix", arguments={"arg1": "$1", "arg2": r"\1", "branch": "main"}
    )
    assert prompt["messages"][0]["content"]["text"] == "Fix $1 for $100 in \\1, not $branch. !`date`\n"
