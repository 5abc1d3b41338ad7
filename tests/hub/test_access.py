"""Every route against every role, token kind, other scope and other tenant. The rows are in `access/`."""

import pkgutil
import re
from importlib import import_module
from types import SimpleNamespace

import pytest

from hub.api.routes import all_routes
from store import jsontext
from tests import described
from tests.hub import access
from tests.hub.governance import passwords
from tests.hubs import Api, new_key

SUBJECTS = [
    import_module(f"{access.__name__}.{found.name}") for found in pkgutil.iter_modules(access.__path__)
]
ROWS = [row for subject in SUBJECTS for row in subject.ROWS]
JSON = {"content-type": "application/json"}
UPGRADE = {
    "connection": "upgrade, close",  # the hub closes after a refusal, so the pool must not keep it
    "upgrade": "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
PEOPLE = {
    "guest": ("guest", "guest"),
    "member": ("member", "member"),
    "owner": ("owner", "member"),
    "admin": ("admin", "administrator"),
    "neighbour": ("neighbour", "administrator", "lab"),
    "foreigner": ("admin", "administrator", "main", "other"),
}


@pytest.fixture(autouse=True)
def _cheap_passwords(monkeypatch):
    passwords.make_cheap(monkeypatch)


def test_every_route_has_a_row():
    unmatched = {row.route for row in ROWS} ^ {f"{route.method} {route.path}" for route in all_routes()}
    assert not unmatched, f"Add or remove rows in tests/hub/access: {sorted(unmatched)}"


async def test_each_route_lets_in_exactly_those_that_its_row_names(hub, upstream):
    world, wrong = await populated(hub, upstream), []
    assert world.apis.keys() == access.EVERYONE
    for row in ROWS:
        # Those to be refused go first, while the row's record is still as it was.
        for who in sorted(access.EVERYONE, key=lambda who: (who in row.allowed, who)):
            api = await hub.person(*PEOPLE[who]) if row.ends_session and who in PEOPLE else world.apis[who]
            status, body = await send(world, api, row)
            error = jsontext.decode(body)["error"] if status >= 400 and body else None
            code = error["code"] if isinstance(error, dict) else error  # OAuth's is a bare name
            if who in row.allowed:
                right = status == 200 or code in row.then
            else:
                right = status in ((401,) if who in ("anonymous", "suspended") else (403, 404))
            if not right or (who not in access.READERS and reveals(world, row, body)):
                wrong.append(f"{row.route} as {who}: {status} {body[:200].decode()}")
    assert not wrong, "\n".join(wrong)


async def test_mcp_serves_a_scopes_tools_to_its_members_alone(hub, upstream):
    world, served, turned_away = (
        await populated(hub, upstream),
        {"tools/list": set(), "tools/call": set()},
        set(),
    )
    headers = JSON | {"accept": "application/json, text/event-stream"}
    for method, params, sign in [
        ("tools/list", {}, b"up.echo"),
        ("tools/call", {"name": "up.whoami"}, b"pid"),
    ]:
        for who, api in world.apis.items():
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            response = await api.request("POST", "/mcp", message, headers=headers)
            if sign in response.content:
                served[method].add(who)
            elif response.status_code == 401:
                turned_away.add(who)
    assert served == {"tools/list": access.MEMBERS, "tools/call": access.MEMBERS}
    assert turned_away == {"anonymous", "suspended"}


def reveals(world, row, body):
    """Whether a reply names a record that the request did not."""
    return any(
        id_.encode() in body for name, id_ in world.ids.items() if f"{{{name}}}" not in repr(row.fields)
    )


async def populated(hub, upstream):
    await hub.scope("lab")
    await hub.tenant("other")
    apis = {who: await hub.person(*person) for who, person in PEOPLE.items()}
    apis |= {f"{who}'s agent": await apis[who].agent() for who in ("owner", "admin")}
    apis["worker"] = Api(hub.anonymous.http, (await hub.admin.post("/v1/workers", name="worker"))["token"])
    apis |= {"anonymous": hub.anonymous, "suspended": await hub.person("suspended")}
    await hub.admin.post("/v1/users/suspended/suspend")
    profile = upstream.http()
    ids = {
        "provider": await hub.provider("up", profile),
        "keyed provider": await hub.provider("keyed", profile, credential="a-shared-secret"),
    }
    called = await apis["owner"].call("up.echo", {"text": "private"})
    ids |= {"call": called["taskId"], "evidence": called["evidenceId"]}
    world = SimpleNamespace(hub=hub, upstream=upstream, apis=apis, ids=ids, numbers={})
    for subject in SUBJECTS:
        if hasattr(subject, "populate"):
            await subject.populate(world)
    return world


async def send(world, api, row):
    known, (method, path) = world.ids | world.numbers, row.route.split()
    text = re.sub(r"\{([\w ]+)\}", lambda name: str(known[name[1]]), jsontext.encode(row.fields).decode())
    fields = jsontext.decode(text) | ({"scope": "main"} if row.scoped else {})
    path = re.sub(r"\{(\w+)\}", lambda name: known[row.id] if name[1] == "id" else fields.pop(name[1]), path)
    if method == "POST":
        response = await api.request(method, path, fields | {"idempotencyKey": new_key()}, headers=JSON)
        return response.status_code, response.content
    headers = {"authorization": f"Bearer {api.token}"} if api.token else {}
    headers |= UPGRADE if method == "WEBSOCKET" else {}
    async with api.http.stream("GET", path, params=fields, headers=headers) as response:
        if response.status_code == 101 or "text/event-stream" in response.headers.get("content-type", ""):
            return 200, b""
        await response.aread()
    described.check(response)
    return response.status_code, response.content
