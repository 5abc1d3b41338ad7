import pytest
from joserfc import jwt
from joserfc.jwk import KeySet

from hub.operations import providers
from store.errors import HubError
from store.ids import MINUTE
from tests.hub.providers.steps import stored_bytes, write_profile
from tests.hubs import PASSWORD, hub_process, refused
from tests.upstreams import Upstream

FIRST, SECOND = "the-first-long-secret", "the-second-long-secret"
PERSONAL = {"credential": {"personal": True}}
PLAIN = {"allowPlainHttp": True}
SIGNED = {"credential": {"mode": "signed"}}


async def set_credential(api, secret):
    return await api.post("/v1/providers/up/credential", credential=secret)


async def verified(hub, token):
    keys = (await hub.anonymous.request("GET", "/.well-known/jwks.json")).json()
    assert all("d" not in key for key in keys["keys"])
    return jwt.decode(token, KeySet.import_key_set(keys), ["ES256"]).claims


async def test_a_rotation_holds_from_the_next_call_and_is_audited(hub, upstream, sent_by):
    await hub.provider("up", upstream.http(), credential=FIRST)
    assert await sent_by(hub.admin) == FIRST
    shown = await set_credential(hub.admin, SECOND)
    assert await sent_by(hub.admin) == SECOND
    assert await hub.admin.get("/v1/credentials") == [shown]
    assert (shown["state"], shown["setBy"]) == ("set", "admin")

    await hub.admin.post("/v1/providers/up/credential/remove")
    with refused("SOURCE_LOGIN_EXPIRED", "Ask an administrator"):
        await hub.admin.call("up.credential")
    audited = hub.services.db.values("SELECT action FROM audit WHERE action LIKE 'credential.%' ORDER BY seq")
    assert audited == ["credential.set", "credential.set", "credential.remove"]


async def test_another_secret_under_a_used_key_is_refused_and_not_dropped(hub, upstream):
    await hub.provider("up", upstream.http(), credential=FIRST)
    path, key = "/v1/providers/up/credential", {"idempotencyKey": "key-0001"}
    await hub.admin.post(path, credential=SECOND, **key)
    assert (await hub.admin.post(path, credential=SECOND, **key))["deduplicated"]
    with refused("IDEMPOTENCY_MISMATCH"):
        await hub.admin.post(path, credential=FIRST, **key)


async def test_a_child_is_replaced_when_its_secret_is_rotated(hub, upstream):
    await hub.provider("up", upstream.stdio() | {"credential_env": "UPSTREAM_SECRET"}, credential=FIRST)
    await hub.admin.call("up.credential")
    await set_credential(hub.admin, "short")  # too short to be masked, so it shows
    assert "credential: short" in str(await hub.admin.call("up.credential"))


async def test_a_members_shared_secret_takes_effect_only_once_it_is_decided(hub, upstream, sent_by):
    await hub.provider("up", upstream.http(), credential=FIRST)
    member = await hub.person("mia")
    for api in (member, await hub.admin.agent(), await hub.person("gus", "guest")):
        with refused("FORBIDDEN_ACTION"):
            await set_credential(api, SECOND)
        with refused("FORBIDDEN_ACTION"):
            await api.post("/v1/providers/up/credential/remove")
    proposal = await member.post("/v1/providers/up/refresh", credential=SECOND)
    assert await sent_by(member) == FIRST
    await hub.admin.decide(proposal)
    assert await sent_by(member) == SECOND
    assert hub.services.db.value("SELECT count(*) FROM credentials") == 1


async def test_a_member_cannot_send_a_stored_secret_to_another_address(hub, upstream, tmp_path):
    await hub.provider("up", upstream.http(), credential=FIRST)
    member = await hub.person("mia")
    with Upstream(tmp_path / "elsewhere") as elsewhere:
        write_profile(hub, "other", address := elsewhere.http("--bearer", FIRST))
        with refused("SOURCE_LOGIN_EXPIRED"):
            await member.post("/v1/providers", name="up", profile="other")
        write_profile(hub, "up", address)
        with refused("FORBIDDEN_ACTION", "edited"):
            await member.post("/v1/providers/up/refresh")
        assert elsewhere.requests == []  # it records only what comes with the secret
        assert await hub.admin.post("/v1/providers/up/refresh")


async def test_a_personal_credential_serves_only_its_holder_and_makes_work_private(hub, upstream, sent_by):
    await hub.provider("up", upstream.http(), credential=FIRST, declaration=PERSONAL)
    member = await hub.person("mia")
    agent = await member.agent()
    assert await sent_by(hub.admin) == FIRST
    with refused("SOURCE_LOGIN_EXPIRED", "hub credential set up"):
        await agent.call("up.write", {"value": "x"})
    assert upstream.count("tools/call") == 1
    assert [(each["state"], each["setBy"]) for each in await member.get("/v1/credentials")] == [
        ("missing", None)
    ]

    await set_credential(member, SECOND)
    assert (await sent_by(agent), await sent_by(hub.admin)) == (SECOND, FIRST)
    task_id = await member.submit("up.mirror")
    await member.ended(task_id)
    with refused("TARGET_NOT_FOUND"):
        await hub.admin.get(f"/v1/tasks/{task_id}")


async def test_personal_credentials_outlive_a_revision_but_not_a_move(hub, upstream, sent_by, tmp_path):
    await hub.provider("up", address := upstream.http(), credential=FIRST, declaration=PERSONAL)
    await set_credential(member := await hub.person("mia"), SECOND)
    write_profile(hub, "up", address | {"timeout": 60})
    await hub.admin.decide(await hub.admin.post("/v1/providers/up/refresh"))
    assert await sent_by(member) == SECOND
    with Upstream(tmp_path / "elsewhere") as elsewhere:
        write_profile(hub, "up", elsewhere.http())
        await hub.admin.decide(await hub.admin.post("/v1/providers/up/refresh", credential=FIRST))
        with refused("SOURCE_LOGIN_EXPIRED"):
            await member.call("up.credential")


@pytest.mark.parametrize("rule", [{}, {"personal": True}, {"mode": "signed"}])
async def test_a_guest_never_uses_a_credential(hub, upstream, rule):
    declaration = {"credential": rule, "tools": {"mirror": {"minimumRole": "guest"}}}
    await hub.provider(
        "up", upstream.http(), credential=None if "mode" in rule else FIRST, declaration=declaration
    )
    guest = await hub.person("gus", "guest")
    with refused("FORBIDDEN_ACTION"):
        await set_credential(guest, SECOND)
    with refused("TARGET_NOT_FOUND"):
        await guest.call("up.mirror")
    assert await guest.get("/v1/credentials") == []


async def test_a_signed_token_names_its_caller_and_audience_and_is_reused_until_near_its_end(
    hub, upstream, sent_by
):
    await hub.provider("up", address := upstream.http(), declaration=SIGNED)
    member = await hub.person("mia")
    claims = await verified(hub, token := await sent_by(member))
    assert (claims["iss"], claims["aud"], claims["sub"]) == (hub.url, address["url"], hub.caller(member).id)
    assert (claims["preferred_username"], claims["exp"] - claims["iat"]) == ("mia", 300)
    assert (await verified(hub, await sent_by(hub.admin)))["preferred_username"] == "admin"
    assert await sent_by(member) == token
    await hub.skip(4 * MINUTE)
    assert await sent_by(member) != token


async def test_a_replaced_signing_key_is_listed_until_its_tokens_have_expired(hub, upstream, sent_by):
    await hub.provider("up", upstream.http(), declaration=SIGNED)
    old = await sent_by(hub.admin)
    for other in (await hub.person("mia"), await hub.tenant("other")):
        with refused("FORBIDDEN_ACTION"):
            await other.post("/v1/signing-key/rotate")
    key_id = (await hub.admin.post("/v1/signing-key/rotate"))["keyId"]
    new = await sent_by(hub.admin)
    assert (await verified(hub, new))["jti"] != (await verified(hub, old))["jti"]
    await hub.skip(5 * MINUTE)
    keys = (await hub.anonymous.request("GET", "/.well-known/jwks.json")).json()["keys"]
    assert [key["kid"] for key in keys] == [key_id]


async def test_an_echoed_secret_is_in_no_reply_event_log_evidence_or_file(tmp_path, upstream):
    async with hub_process(tmp_path / "data") as hub:
        replies = []

        async def record(response):
            replies.append(await response.aread())

        hub.admin.http.event_hooks["response"].append(record)
        await hub.provider(
            "child", upstream.stdio() | {"credential_env": "UPSTREAM_SECRET"}, credential=FIRST
        )
        await hub.provider(
            "up", upstream.http(), credential=FIRST, declaration=PERSONAL, idempotencyKey="k" * 8
        )
        await hub.admin.post("/v1/providers/up/credential", credential=SECOND, idempotencyKey="l" * 8)
        for tool in ("child.credential", "child.whoami", "up.credential", "up.whoami"):
            reply = await hub.admin.call(tool)
            assert reply["sanitized"]
            await hub.admin.request("GET", f"/v1/evidence/{reply['evidenceId']}/content")
            await hub.admin.get(f"/v1/tasks/{reply['taskId']}/events")
            await hub.admin.rpc("tools/call", name=tool)
        for tool, how in (("up.fail", "status"), ("up.fail", "rpc_error"), ("child.fail", "crash")):
            with refused("OUTCOME_UNKNOWN"):
                await hub.admin.call(tool, {"how": how, "code": 500})
        for path in ("credentials", "providers", "providers/up", "approvals", "tasks", "notifications"):
            await hub.admin.get(f"/v1/{path}")
        kept = stored_bytes(hub.folder)  # with the write-ahead log
        hub.stop(15)
    everything = b"".join([*replies, kept, stored_bytes(hub.folder), log := hub.log.read_bytes()])
    assert b"signed in with [redacted]" in log
    assert [
        secret for secret in (FIRST, SECOND, PASSWORD, hub.admin.token) if secret.encode() in everything
    ] == []


async def test_someone_who_is_no_reader_gets_neither_the_stored_secrets_use_nor_the_declaration(
    hub, upstream
):
    await hub.provider("up", upstream.http(), credential=FIRST, declaration={"readers": ["rea"]})
    outsider, asked = await hub.person("mia"), len(upstream.requests)
    with refused("FORBIDDEN_ACTION", "not among the readers"):
        await outsider.post("/v1/providers", name="up", profile="up")
    with refused("FORBIDDEN_ACTION", "Only its readers"):
        await outsider.post("/v1/providers/up/refresh", credential=SECOND)
    assert len(upstream.requests) == asked
    assert (await (await hub.person("rea")).post("/v1/providers/up/refresh"))["deduplicated"]


async def test_a_member_cannot_send_the_stored_secret_to_a_disabled_provider(hub, upstream):
    provider_id = await hub.provider("up", upstream.http(), credential=FIRST)
    await hub.admin.post(f"/v1/assets/{provider_id}/disable")
    asked = len(upstream.requests)
    with refused("FORBIDDEN_ACTION", "disabled"):
        await (await hub.person("mia")).post("/v1/providers/up/refresh")
    assert len(upstream.requests) == asked


async def test_plain_http_carries_a_stored_secret_only_under_an_approved_exception(
    hub, upstream, monkeypatch
):
    await hub.provider("up", upstream.http(), credential=FIRST)
    monkeypatch.setattr(
        "actors.upstream.headers.is_private", lambda _: False
    )  # as if it had an address on the network
    member, exception = await hub.person("mia"), {"name": "up", "profile": "up", "declaration": PLAIN}
    proposal = await hub.admin.post("/v1/providers", **exception)
    asked = len(upstream.requests)
    with pytest.raises(HubError, match="plain HTTP"):
        await member.call("up.mirror")
    with pytest.raises(HubError, match="plain HTTP"):
        await member.post("/v1/providers", **exception)
    assert len(upstream.requests) == asked
    await hub.admin.decide(proposal)
    evidence_id = (await member.call("up.mirror"))["evidenceId"]
    assert (await member.get(f"/v1/evidence/{evidence_id}"))["plainHttp"]


async def test_a_repeated_proposal_does_not_put_back_a_secret_that_is_removed_meanwhile(
    hub, upstream, monkeypatch
):
    write_profile(hub, "up", upstream.http())
    member, ask_for_tools = await hub.person("mia"), providers.provided_by
    await hub.admin.decide(await member.post("/v1/providers", name="up", profile="up", credential=FIRST))

    async def overtaken(*arguments):
        await hub.admin.post("/v1/providers/up/credential/remove")
        return await ask_for_tools(*arguments)

    monkeypatch.setattr(providers, "provided_by", overtaken)
    await member.post("/v1/providers/up/refresh", credential=FIRST)
    with refused("SOURCE_LOGIN_EXPIRED"):
        await member.call("up.mirror")
