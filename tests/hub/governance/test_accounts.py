import threading

import pytest
import trio

from store import jsontext
from store.identity import people
from store.ids import DAY, HOUR, MINUTE, SECOND, rfc3339
from tests.cli import Cli
from tests.hub.governance import passwords
from tests.hubs import PASSWORD, Api, refused
from tests.upstreams import until

NEW = "a brand new password"


@pytest.fixture(autouse=True)
def _cheap_passwords(monkeypatch):
    passwords.make_cheap(monkeypatch)


async def login(hub, username, password=PASSWORD):
    reply = await hub.anonymous.post("/v1/login", username=username, password=password)
    return Api(hub.anonymous.http, reply["token"])


async def renewed(api):
    return Api(api.http, (await api.post("/v1/renew"))["token"])


async def assert_ended(*apis):
    for api in apis:
        with refused("UNAUTHENTICATED"):
            await api.get("/v1/whoami")


async def accept(hub, invited):
    return await hub.anonymous.post("/v1/invitations/accept", invitation=invited["invitation"], password=NEW)


async def test_an_invitation_works_once_and_only_after_approval(hub):
    request = {"username": "ann", "role": "guest", "idempotencyKey": "invite-ann"}
    invited = await hub.admin.post("/v1/users", **request)
    assert "invitation" not in await hub.admin.post("/v1/users", **request)
    with refused("UNAUTHENTICATED"):
        await accept(hub, invited)
    await hub.admin.decide(invited)
    assert (await accept(hub, invited))["roles"] == {"main": "guest"}
    with refused("UNAUTHENTICATED"):
        await accept(hub, invited)
    with refused("STATE_CONFLICT", "taken"):
        await hub.admin.post("/v1/users", username="ANN")


async def test_an_invitation_ends_when_it_is_replaced_or_old(hub):
    invitations = []
    for _ in range(2):
        invitations.append(await hub.admin.post("/v1/users", username="ann"))
        await hub.admin.decide(invitations[-1])
    with refused("UNAUTHENTICATED"):
        await accept(hub, invitations[0])
    await hub.skip(7 * DAY)
    with refused("UNAUTHENTICATED"):
        await accept(hub, invitations[1])


async def test_renewal_rotates_with_grace_within_a_day(hub):
    session = await renewed(hub.admin)
    await hub.admin.get("/v1/whoami")
    await hub.skip(5 * SECOND)
    await assert_ended(hub.admin)
    for _ in range(3):
        await hub.skip(7 * HOUR)
        session = await renewed(session)
    await hub.skip(3 * HOUR)
    await assert_ended(session)


async def test_logout_ends_the_family_and_no_other_session(hub):
    first = await hub.person("admin", "administrator")
    second, third = await renewed(first), await renewed(first)
    await second.post("/v1/logout")
    await assert_ended(first, second, third)
    assert await hub.admin.get("/v1/whoami")


async def test_changing_a_password_ends_other_sessions(hub):
    here, elsewhere = await hub.person("ann"), await hub.person("ann")
    with refused("FORBIDDEN_ACTION"):
        await here.post("/v1/password", password="not it", newPassword=NEW)
    await here.post("/v1/password", password=PASSWORD, newPassword=NEW)
    await assert_ended(elsewhere)
    assert await here.get("/v1/whoami")
    assert await login(hub, "ann", NEW)


@pytest.mark.parametrize("username", ["admin", "nobody"])
async def test_guessing_is_slowed_alike_for_any_name(hub, username):
    for _ in range(5):
        with refused("UNAUTHENTICATED"):
            await login(hub, username, "a guess")
    with refused("RATE_LIMITED"):
        await login(hub, username.upper())
    await hub.skip(MINUTE)
    with refused("UNAUTHENTICATED"):
        await login(hub, username, "a guess")


async def test_suspension_ends_every_token_for_good(hub):
    ann = await hub.person("ann")
    agent = await ann.agent()
    await hub.admin.post("/v1/users/ann/suspend")
    with refused("UNAUTHENTICATED"):
        await login(hub, "ann")
    await hub.admin.post("/v1/users/ann/resume")
    await assert_ended(ann, agent)
    assert await login(hub, "ann")


async def test_the_last_root_administrator_stays(hub):
    for path in ("/v1/users/admin/suspend", "/v1/roles/revoke", "/v1/roles/grant"):
        with refused("STATE_CONFLICT", "last root administrator"):
            await hub.admin.post(path, username="admin")


async def test_nobody_becomes_the_only_decider_alone(hub):
    await hub.person("bea", "administrator")
    await hub.admin.post("/v1/users/bea/suspend")
    for path, body in (
        ("/v1/roles/revoke", {"username": "bea"}),
        ("/v1/policy", {"policy": {"twoPersonRule": False}}),
    ):
        with refused("SELF_APPROVAL"):
            await hub.admin.decide(await hub.admin.post(path, **body))


async def test_a_role_can_be_taken_and_given_again(hub):
    ann = await hub.person("ann")
    agent = await ann.agent()
    for _ in range(2):
        await hub.admin.decide(await hub.admin.post("/v1/roles/revoke", username="ann"))
        assert (await ann.get("/v1/whoami"))["roles"] == {}
        await hub.admin.decide(await hub.admin.post("/v1/roles/grant", username="ann", role="guest"))
        assert (await ann.get("/v1/whoami"))["roles"] == {"main": "guest"}
    await assert_ended(agent)


async def test_root_administrators_staff_a_new_scope_only_until_it_has_its_own(hub):
    ann = await hub.person("ann")
    created = await hub.admin.post("/v1/scopes", name="lab", administrator="ann")
    early = await hub.admin.post("/v1/roles/grant", username="admin", scope="lab")
    await hub.admin.decide(created)
    with refused("STATE_CONFLICT", "now has administrators"):
        await hub.admin.decide(early)
    late = await hub.admin.post("/v1/users", username="cy", scope="lab")
    with refused("TARGET_NOT_FOUND"):
        await hub.admin.decide(late)
    assert (await ann.decide(late))["decisionMode"] == "independent"
    with refused("FORBIDDEN_SCOPE"):
        await hub.admin.get("/v1/tasks", scope="lab")


async def test_the_stored_login_renews_itself_near_its_end(hub, tmp_path):
    cli = Cli(hub, tmp_path)
    cli.env["HUB_TOKEN"] = None
    first = Api(hub.anonymous.http, (await cli.json("login", "admin", stdin=PASSWORD))["token"])
    [path] = tmp_path.rglob("login.json")
    path.write_bytes(
        jsontext.encode(jsontext.decode(path.read_bytes()) | {"expires_at": rfc3339(hub.now() + HOUR)})
    )
    await cli("whoami")
    await hub.skip(5 * SECOND)
    await assert_ended(first)
    assert (await cli.json("whoami"))["username"] == "admin"


async def test_sign_ins_beyond_those_that_may_wait_are_turned_away(hub, monkeypatch):
    release, hashing, ends = threading.Event(), [], []
    monkeypatch.setattr("actors.identity.passwords._MAX_WAITING", 3)
    monkeypatch.setattr(people, "password_matches", lambda *_: hashing.append(1) or release.wait(20))

    async def try_login():
        response = await hub.anonymous.request(
            "POST", "/v1/login", {"username": "admin", "password": PASSWORD}
        )
        ends.append(response.status_code)

    async with trio.open_nursery() as nursery:
        for _ in range(7):
            nursery.start_soon(try_login)
        await until(lambda: len(ends) == 2 <= len(hashing))
        assert len(hashing) == 2
        release.set()
    assert ends == [429] * 2 + [200] * 5
