import threading
from types import SimpleNamespace

import pytest
import trio

from actors.credentials import logins
from store.ids import HOUR
from tests.authorization_server import CLIENT_SECRET
from tests.hub.providers.steps import stored_bytes, write_profile
from tests.hubs import hub_process, refused
from tests.upstreams import until

CLIENT = {"credential": {"mode": "oauth-client"}}
LOGIN = {"credential": {"mode": "oauth-login", "personal": True}}


async def finish(api, authority, login, user="someone", approved=True):
    authority.sign_in(login["userCode"], user, approved)
    assert (await api.get(f"/v1/credentials/logins/{login['loginId']}", waitMs=20_000))[
        "status"
    ] == "complete"
    return login["loginId"]


async def with_login(hub, upstream, authority):
    write_profile(hub, "up", profile := upstream.http() | authority.profile("public"))
    login_id = await finish(
        hub.admin, authority, await hub.admin.post("/v1/credentials/logins", profile="up")
    )
    await hub.provider("up", profile, login=login_id, declaration=LOGIN)
    return login_id


async def expire_access_token(hub):
    """The upstream's 401 makes the hub refresh on the next call."""
    with refused("SOURCE_LOGIN_EXPIRED"):
        await hub.admin.call("up.fail", {"how": "status", "code": 401})


async def test_a_client_secret_is_traded_once_for_many_calls_and_never_sent_upstream(
    hub, upstream, authority, sent_by
):
    profile = upstream.http() | authority.profile("service")
    await hub.provider("up", profile, credential=CLIENT_SECRET, declaration=CLIENT)
    async with trio.open_nursery() as nursery:
        for _ in range(10):
            nursery.start_soon(hub.admin.call, "up.mirror")
    assert (
        authority.forms
        == [{"grant_type": "client_credentials", "scope": "tools", "resource": profile["url"]}] * 2
    )
    assert await sent_by(hub.admin) == authority.issued[1]["access_token"]
    await hub.skip(HOUR)
    assert await sent_by(hub.admin) == authority.issued[2]["access_token"]
    await expire_access_token(hub)
    assert await sent_by(hub.admin) == authority.issued[3]["access_token"]

    await hub.admin.post("/v1/providers/up/credential", credential="another-client-secret")
    with refused("SOURCE_LOGIN_EXPIRED", "invalid_client"):
        await hub.admin.call("up.mirror")


async def test_a_client_secret_does_not_pass_into_another_mode(hub, upstream, authority):
    await hub.provider(
        "up", upstream.http() | authority.profile("service"), credential=CLIENT_SECRET, declaration=CLIENT
    )
    await hub.admin.decide(await (await hub.person("mia")).post("/v1/providers", name="up", profile="up"))
    assert "credential: None" in str(await hub.admin.call("up.credential"))


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        ({"issuer": "http://127.0.0.1:1"}, "another issuer"),
        ({"token_endpoint": None}, "cannot be used"),
        ({}, "307"),
    ],
)
async def test_false_metadata_and_redirects_are_not_followed(hub, upstream, authority, metadata, cause):
    authority.metadata, authority.redirect = metadata, True
    with refused("SOURCE_UNREACHABLE", cause):
        await hub.provider(
            "up", upstream.http() | authority.profile("service"), credential="s", declaration=CLIENT
        )
    assert len(authority.forms) == (0 if metadata else 1)


async def test_a_profile_may_name_the_endpoint_itself(hub, upstream, authority):
    authority.metadata = {"issuer": "unusable"}
    oauth = {"oauth_client_id": "service", "oauth_token_url": f"{authority.url}/token", "oauth_resource": ""}
    await hub.provider("up", upstream.http() | oauth, credential=CLIENT_SECRET, declaration=CLIENT)
    assert authority.forms == [{"grant_type": "client_credentials"}]


async def test_each_person_signs_in_by_device_code(hub, upstream, authority, sent_by):
    used = await with_login(hub, upstream, authority)
    with refused("SOURCE_LOGIN_EXPIRED", "already used"):
        await hub.admin.post("/v1/providers", name="twin", profile="up", login=used, declaration=LOGIN)
    member = await hub.person("mia")
    with refused("SOURCE_LOGIN_EXPIRED", "hub credential login up"):
        await member.call("up.mirror")
    with refused("SOURCE_LOGIN_EXPIRED", "access_denied"):
        await finish(
            member, authority, await member.post("/v1/providers/up/credential/login"), approved=False
        )

    login = await member.post("/v1/providers/up/credential/login")
    assert (login["status"], login["verificationUri"].startswith(authority.url)) == ("pending", True)
    with refused("TARGET_NOT_FOUND"):
        await hub.admin.get(f"/v1/credentials/logins/{login['loginId']}")
    await finish(member, authority, login, "mia")
    users = {token["access_token"]: token["user"] for token in authority.issued}
    assert [users[await sent_by(api)] for api in (member, hub.admin)] == ["mia", "someone"]
    stored = stored_bytes(hub.folder)
    assert not any(
        token[key].encode() in stored
        for token in authority.issued
        for key in ("access_token", "refresh_token")
    )


async def test_many_calls_share_one_refresh_whose_token_outlives_a_crash(
    tmp_path, upstream, authority, sent_by
):
    async with hub_process(tmp_path / "data") as hub:
        await with_login(hub, upstream, authority)
        await expire_access_token(hub)
        async with trio.open_nursery() as nursery:
            for _ in range(10):
                nursery.start_soon(hub.admin.call, "up.mirror")
        assert authority.count("refresh_token") == 1
        hub.stop()
        await trio.to_thread.run_sync(hub.start)
        await expire_access_token(hub)
        assert await sent_by(hub.admin) == authority.issued[2]["access_token"]


async def test_a_crash_in_mid_refresh_ends_in_a_clear_request_to_sign_in(tmp_path, upstream, authority):
    async with hub_process(tmp_path / "data") as hub:
        await with_login(hub, upstream, authority)
        await expire_access_token(hub)
        crashed = threading.Event()
        authority.hold = lambda: crashed.wait(20)
        with refused("UPSTREAM_TIMEOUT"):
            await hub.admin.call("up.mirror", waitMs=0)
        await until(lambda: len(authority.issued) == 2)
        hub.stop()
        crashed.set()
        await trio.to_thread.run_sync(hub.start)
        await expire_access_token(hub)
        for _ in range(2):
            with refused("SOURCE_LOGIN_EXPIRED", "hub credential login up"):
                await hub.admin.call("up.mirror")
        assert authority.count("refresh_token") == 2
        assert (await hub.admin.get("/v1/credentials"))[0]["state"] == "expired"
        await finish(hub.admin, authority, await hub.admin.post("/v1/providers/up/credential/login"))
        assert await hub.admin.call("up.mirror")


@pytest.mark.parametrize("meanwhile", ["cancel", "remove"])
async def test_a_refresh_outlives_its_caller_but_not_a_removal(hub, upstream, authority, sent_by, meanwhile):
    await with_login(hub, upstream, authority)
    await expire_access_token(hub)
    released = threading.Event()
    authority.hold = lambda: released.wait(20)
    task_id = await hub.admin.submit("up.mirror")
    await until(lambda: len(authority.issued) == 2)
    await hub.admin.post(
        f"/v1/tasks/{task_id}/cancel" if meanwhile == "cancel" else "/v1/providers/up/credential/remove"
    )
    released.set()
    if meanwhile == "cancel":
        assert await sent_by(hub.admin) == authority.issued[1]["access_token"]
    else:
        assert (await hub.admin.ended(task_id))["error"]["code"] == "SOURCE_LOGIN_EXPIRED"
        assert (await hub.admin.get("/v1/credentials"))[0]["state"] == "missing"


async def test_a_failing_authorization_server_does_not_end_a_login(hub, upstream, authority):
    await with_login(hub, upstream, authority)
    await expire_access_token(hub)
    authority.redirect = True
    with refused("SOURCE_UNREACHABLE"):
        await hub.admin.call("up.mirror")
    authority.redirect = False
    assert await hub.admin.call("up.mirror")


async def test_a_login_goes_on_more_slowly_when_the_server_asks_for_that(
    hub, upstream, authority, monkeypatch
):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)
        authority.slow_down = len(pauses) < 3
        if len(pauses) == 4:
            authority.sign_in(next(iter(authority.devices.values()))["user_code"])
        await trio.lowlevel.checkpoint()

    monkeypatch.setattr(logins, "trio", SimpleNamespace(**vars(trio) | {"sleep": sleep}))
    write_profile(hub, "up", upstream.http() | authority.profile("public"))
    login = await hub.admin.post("/v1/credentials/logins", profile="up")
    ended = await hub.admin.get(f"/v1/credentials/logins/{login['loginId']}", waitMs=20_000)
    assert (ended["status"], pauses) == ("complete", pytest.approx([0.2, 5.2, 10.2, 10.2]))
