import pytest

from store.errors import HubError
from tests.hub.providers.steps import tool_names, write_profile
from tests.hubs import refused
from tests.upstreams import tool

SECRET = "a-long-upstream-secret"


def holdings(hub):
    tables = ("assets", "revisions", "approvals", "tasks", "credentials", "audit", "outbox", "blobs")
    counts = [hub.services.db.value(f"SELECT count(*) FROM {table}") for table in tables]
    return counts, sorted(hub.folder.profiles.glob(".kept/*"))


async def register(api, name="up", profile="up", **more):
    return await api.post("/v1/providers", name=name, profile=profile, **more)


@pytest.mark.parametrize(
    ("code", "request_"),
    [
        ("SOURCE_LOGIN_EXPIRED", {"credential": "the-wrong-secret"}),
        ("INVALID_PAYLOAD", {"declaration": {"tools": {"absent": {}}}}),
        ("INVALID_PAYLOAD", {"declaration": {"credential": {"mode": "signed"}}}),
        ("INVALID_PAYLOAD", {"declaration": {"credential": {"mode": "oauth-login"}}}),
        ("INVALID_PROFILE", {"declaration": {"credential": {"mode": "oauth-client"}}}),
        ("TOOL_NAME_CONFLICT", {"name": "hub"}),
        ("TOOL_NAME_CONFLICT", {"declaration": {"tools": {"echo": {"name": "Write"}}}}),
    ],
)
async def test_a_refusal_stores_nothing(hub, upstream, code, request_):
    write_profile(hub, "up", upstream.http("--bearer", SECRET))
    before = holdings(hub)
    with refused(code):
        await register(hub.admin, **{"credential": SECRET} | request_)
    assert holdings(hub) == before


async def test_the_same_registration_reuses_its_request_before_and_after_the_decision(hub, upstream):
    write_profile(hub, "up", upstream.http())
    first = await register(hub.admin, credential=SECRET)
    assert await register(hub.admin, credential=SECRET) == first | {"deduplicated": True}
    await hub.admin.decide(first)
    for again in (await register(hub.admin, credential=SECRET), await register(hub.admin)):
        assert (again["approvalId"], again["deduplicated"]) == (first["approvalId"], True)


async def test_reuse_does_not_confirm_a_guess_at_anothers_secret(hub, upstream):
    await hub.provider("up", upstream.http(), credential=SECRET)
    assert not (await register(await hub.person("mia"), credential=SECRET))["deduplicated"]


async def test_a_profile_serves_only_the_scopes_and_tenants_that_it_names(hub, upstream):
    address = upstream.http()
    await hub.scope("lab")
    lab, foreign = await hub.person("lea", "administrator", "lab"), await hub.tenant("other")
    cases = [([], hub.admin), (["lab"], lab), (["other/main"], foreign)]
    for number, (scopes, allowed) in enumerate(cases):
        write_profile(hub, "up", address | ({"scopes": scopes} if scopes else {}))
        assert await register(allowed, f"up{number}")
        for other in {hub.admin, lab, foreign} - {allowed}:
            with refused("SOURCE_FORBIDDEN"):
                await register(other)


async def test_a_request_cannot_be_approved_once_the_profile_drops_its_scope(hub, upstream):
    write_profile(hub, "up", address := upstream.http())
    proposal = await register(hub.admin)
    write_profile(hub, "up", address | {"scopes": ["lab"]})
    with refused("SOURCE_FORBIDDEN"):
        await hub.admin.decide(proposal)


async def test_a_member_cannot_tell_an_absent_profile_from_a_faulty_or_forbidden_one(hub):
    member, answers = await hub.person("mia"), []
    for settings in (None, {"nonsense": 1}, {"url": "http://127.0.0.1:1/", "scopes": ["lab"]}):
        if settings:
            write_profile(hub, "up", settings)
        with pytest.raises(HubError) as caught:
            await register(member)
        answers.append(caught.value.to_json())
    assert answers == [answers[0]] * 3
    assert answers[0]["code"] == "SOURCE_FORBIDDEN"


async def test_only_administrators_see_the_address_and_the_manifest_holds_only_a_digest(hub, upstream):
    write_profile(hub, "up", address := upstream.http())
    member = await hub.person("mia")
    proposal = await register(member)
    assert await tool_names(member) == set()
    assert (await hub.admin.get("/v1/providers/up"))["proposed"]["profile"]["url"] == address["url"]
    assert address["url"] in str(await hub.admin.get(f"/v1/approvals/{proposal['approvalId']}"))
    asset_id = proposal["assets"][0]["id"]
    for path in ("/v1/providers/up", f"/v1/assets/{asset_id}", f"/v1/approvals/{proposal['approvalId']}"):
        assert address["url"] not in str(await member.get(path))


async def test_names_are_unique_in_the_tenant_also_with_dots_as_underscores(hub, upstream):
    upstream.set_tools([tool("b_c", {}), tool("Long-" + "x" * 60, {})])
    await hub.provider("a", address := upstream.http())
    short, long = sorted(await tool_names(hub.admin))
    assert (short, len(long), long[:10]) == ("a.b_c", 54, "a.long_xxx")
    upstream.set_tools([tool("c", {})])
    write_profile(hub, "up", address)
    with refused("TOOL_NAME_CONFLICT"):
        await register(hub.admin, "a.b")
    assert await register(hub.admin, "a.b", declaration={"alias": "other"})


async def test_a_manifest_says_which_tools_read_and_write_and_how_it_signs_in(hub, upstream):
    rules = {"tools": {"echo": {"effect": "write"}, "destroy": {"hidden": True}}}
    provider_id = await hub.provider("up", upstream.http(), declaration=rules, credential="a-long-secret")

    manifest = (await hub.admin.get(f"/v1/assets/{provider_id}"))["revisions"][0]["manifest"]
    assert (manifest["schema"], manifest["credentialMode"]) == ("hub-provider/1", "static")
    assert (manifest["transport"], len(manifest["credentials"])) == ("streamable-http", 1)
    effects = {tool["name"]: tool["effect"] for tool in await hub.admin.get("/v1/tools")}
    assert effects == {
        f"up.{name.lower()}": each[:-1] for each in ("reads", "writes") for name in manifest[each]
    }
    assert "echo" in manifest["writes"]


async def test_a_tool_whose_schema_cannot_be_used_must_be_hidden(hub, upstream):
    profile = upstream.http()
    for schema in ({"type": "no such type"}, {"$ref": "#/$defs/absent"}, None):
        upstream.set_tools([{"name": "odd", "inputSchema": schema}])
        with refused("INVALID_PAYLOAD", "^The input schema of 'odd' cannot be used: .*\\. Mend the server"):
            await hub.provider("up", profile)
    await hub.provider("up", profile, declaration={"tools": {"odd": {"hidden": True}}})
