"""A real hub for a test: on its own SQLite file and socket, in this process or in a child."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from itertools import count
from pathlib import Path

import httpx2
import pytest
import trio

from actors.writer import wall_clock
from hub import server
from hub.serving import listening
from hub.settings import Settings
from hub.wiring import open_hub
from store import jsontext
from store.errors import HubError
from store.folder import DataFolder
from store.identity import callers, people, scopes, tokens
from store.identity.roles import Role, TokenKind
from store.migrations import migrate
from store.profiles import Profiles
from store.signals import Due
from tests import described

PASSWORD = "correct horse battery"

_keys = count()


def new_key():
    return f"test-key-{next(_keys):06}"


@cache
def password_hash():
    return people.hash_password(PASSWORD)


@contextmanager
def refused(code, match=None):
    with pytest.raises(HubError, match=match) as caught:
        yield caught
    assert caught.value.shown_code == code, caught.value.message


class Api:
    """One token's view of a hub. `get` and `post` give the reply's data, or raise its error.

    Every reply is checked against the OpenAPI document.
    """

    def __init__(self, http, token=None):
        self.http = http
        self.token = token

    async def request(self, method, path, body=None, *, headers=None, **options):
        if body is not None:
            options["content"] = body if isinstance(body, bytes) else jsontext.encode(body)
        bearer = {"authorization": f"Bearer {self.token}"} if self.token else {}
        response = await self.http.request(method, path, headers=bearer | (headers or {}), **options)
        described.check(response)
        return response

    async def get(self, path, /, **query):
        return _data(await self.request("GET", path, params=query or None))

    async def post(self, path, /, **body):
        return _data(await self.request("POST", path, body))

    async def call(self, tool, arguments=None, **more):
        body = {"arguments": arguments or {}, "idempotencyKey": new_key()} | more
        return await self.post(f"/v1/tools/{tool}/call", **body)

    async def submit(self, tool, given=None, **more):
        body = {"title": "Some work", "tool": tool, "input": given or {}, "idempotencyKey": new_key()} | more
        return (await self.post("/v1/tasks", **body))["taskId"]

    async def ended(self, task_id):
        return await self.get(f"/v1/tasks/{task_id}/result", waitMs=30_000)

    async def rpc(self, method, /, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
        return jsontext.decode((await self.request("POST", "/mcp", message, headers=headers)).content)[
            "result"
        ]

    async def agent(self, **more):
        return Api(self.http, (await self.post("/v1/tokens", name="agent", **more))["token"])

    async def decide(self, proposal, approve=True):
        path = f"/v1/approvals/{proposal['approvalId']}"
        view = await self.get(path)
        binding = {key: view[key] for key in ("inputRevisionId", "targetIdentity", "actionDigest")}
        return await self.post(f"{path}/decision", approve=approve, binding=binding)


def _data(response):
    reply = jsontext.decode(response.content, 512)
    if "error" in reply:
        raise HubError.from_json(reply["error"])
    return reply["data"]


class _Serving:
    url: str
    folder: DataFolder
    admin: Api

    async def provider(self, name, profile, **request):
        """Write a profile, register it and approve it, as the only administrator."""
        Profiles(self.folder.profiles).write(name, profile)
        proposal = await self.admin.post("/v1/providers", name=name, profile=name, **request)
        await self.admin.decide(proposal)
        return proposal["assets"][0]["id"]


class LocalHub(_Serving):
    """A hub in this process. People and scopes are put straight into its store, to keep tests quick."""

    def __init__(self, skipped):
        self._skipped = skipped

    def now(self):
        return wall_clock() + self._skipped

    async def skip(self, milliseconds):
        """Move the hub's wall clock on, and let the scheduler notice."""
        self._skipped += milliseconds
        await self.services.writer.submit(lambda tx: tx.signal(Due(0)))

    async def scope(self, name, tenant="default"):
        await self.services.writer.submit(lambda tx: scopes.create(tx, _tenant_id(tx, tenant), name))

    async def tenant(self, name):
        await self.services.writer.submit(people.found_tenant, name, password_hash())
        return await self.person("admin", "administrator", tenant=name)

    async def person(self, name, role="member", scope="main", tenant="default"):
        """A signed-in person, whose password is PASSWORD. Call it again to add a role in another scope."""
        token = tokens.mint(TokenKind.SESSION)

        def add(tx):
            tenant_id = _tenant_id(tx, tenant)
            known = tx.value("SELECT id FROM principals WHERE tenant_id = ? AND name = ?", tenant_id, name)
            person_id = known or people.create(tx, tenant_id, name, password_hash=password_hash())
            scope_id = tx.value("SELECT id FROM scopes WHERE tenant_id = ? AND name = ?", tenant_id, scope)
            people.grant(tx, person_id, scope_id, Role(role))
            tokens.open_session(tx, token, person_id)

        await self.services.writer.submit(add)
        return Api(self.anonymous.http, token)

    def caller(self, api):
        return callers.authenticate(self.services.db, api.token, self.now())


def _tenant_id(db, name):
    return db.value("SELECT id FROM tenants WHERE name = ?", name)


def _client(url):
    limits = httpx2.Limits(max_connections=None)
    return httpx2.AsyncClient(base_url=url, timeout=60, verify=False, trust_env=False, limits=limits)


@cache
def _empty_database():
    """Making the schema would be a quarter of most tests."""
    with tempfile.TemporaryDirectory() as path:
        migrate(folder := DataFolder(Path(path)))
        return folder.database.read_bytes()


@asynccontextmanager
async def local_hub(path, skipped=0, **settings):
    """Leaving the block is like a crash: nothing is drained."""
    hub, chosen = LocalHub(skipped), Settings(bind="127.0.0.1:0", **settings)
    hub.folder = DataFolder(path)
    if not path.exists():
        hub.folder.create()
        hub.folder.database.write_bytes(_empty_database())
    with listening.bind(chosen) as listener:
        hub.url = listening.url_of(chosen, listener)
        async with (
            open_hub(hub.folder, chosen, hub.url, hub.now) as hub.services,
            trio.open_nursery() as nursery,
        ):
            await nursery.start(server.serve, hub.services, listener)
            async with _client(hub.url) as http:
                hub.anonymous = Api(http)
                if not people.anyone_exists(hub.services.db):
                    await hub.services.writer.submit(people.found_tenant, "default", password_hash())
                hub.admin = await hub.person("admin", "administrator")
                yield hub
            hub.services.stopping.set()
            nursery.cancel_scope.cancel()


class HubProcess(_Serving):
    """`hub serve` as a child process. Its stderr goes to `log`."""

    def __init__(self, path, **environment):
        self.folder = DataFolder(path)
        self.log = path.with_name(f"{path.name}.log")
        self._environment = os.environ | {"HUB_ADMIN_PASSWORD": PASSWORD} | environment
        self._bind = "127.0.0.1:0"

    def start(self):
        """Started again, it takes the same address."""
        command = [sys.executable, "-m", "hub", "serve", "--data", self.folder.path, "--bind", self._bind]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, env=self._environment, stdout=subprocess.PIPE, stderr=log
            )
        address = re.search(r"http://(127.0.0.1:\d+)", self.process.stdout.readline().decode())
        assert address, self.log.read_text()
        self.url, self._bind = address[0], address[1]

    def stop(self, signal=9):
        self.process.send_signal(signal)
        self.process.communicate()
        return self.process.returncode


@asynccontextmanager
async def hub_process(path, **environment):
    hub = HubProcess(path, **environment)
    await trio.to_thread.run_sync(hub.start)
    try:
        async with _client(hub.url) as http:
            hub.anonymous = Api(http)
            session = await hub.anonymous.post("/v1/login", username="admin", password=PASSWORD)
            hub.admin = Api(http, session["token"])
            yield hub
    finally:
        if hub.process.poll() is None:
            hub.stop()


def text_of(result):
    return "".join(block.get("text", "") for block in result["content"])


async def reached(api, task_id, phase):
    """The task's detail, once it is in that phase."""
    after = 0
    with trio.fail_after(30):
        while (task := await api.get(f"/v1/tasks/{task_id}"))["phase"] != phase:
            after = (await api.get(f"/v1/tasks/{task_id}/events", after=after, waitMs=1000))["after"]
    return task
