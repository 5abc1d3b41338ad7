"""Random writers, disconnects, slow readers, revocations and pruning, against a model of who may see what."""

import tempfile
from pathlib import Path

import trio
import trio.testing
from hypothesis import example, given, settings
from hypothesis import strategies as st

from actors.events.feeds import Feeds
from actors.events.subscriber import Subscriber
from actors.writer import wall_clock
from hub.wiring import open_writer
from store import outbox
from store.errors import Code, HubError
from store.folder import DataFolder
from store.identity import callers, people, scopes, tokens
from store.identity.roles import Role, TokenKind
from store.identity.scopes import EVERYONE

ROLES = [Role.ADMINISTRATOR, Role.MEMBER, Role.GUEST]  # of each person, in both scopes
NOTIFYING = ["task.delivered", "approval.requested"]

person = st.integers(0, 2)
event = st.tuples(st.sampled_from([*NOTIFYING, "task.running"]), st.integers(0, 1), st.none() | person)
step = st.one_of(
    st.tuples(st.just("write"), st.lists(event, min_size=1, max_size=5)),
    st.tuples(st.just("write"), st.lists(event, min_size=1, max_size=2)),
    st.tuples(st.just("prune"), st.integers(1, 6)),
    st.tuples(st.sampled_from(["disconnect", "stall", "resume", "resume", "revoke"]), person),
)


class Reader:
    """Follows as a client should, and checks every message against the log of all that was ever written."""

    def __init__(self, world, person_id, token, role):
        self.world, self.id, self.token, self.role = world, person_id, token, role
        self.scope_ids = set(world.scope_ids)
        self.cursor = 1
        self.willing, self.connection = trio.Event(), trio.CancelScope()
        self.willing.set()

    def sees(self, kind, scope_id, reader_id):
        decides = self.role is Role.ADMINISTRATOR and kind == "approval.requested"
        return (
            kind in NOTIFYING and scope_id in self.scope_ids and (reader_id in (EVERYONE, self.id) or decides)
        )

    def unread(self, up_to):
        return [seq for seq, *written in self.world.log if self.cursor < seq <= up_to and self.sees(*written)]

    async def run(self):
        while True:
            await self.willing.wait()
            with trio.CancelScope() as self.connection:
                await self.follow()

    async def follow(self):
        world = self.world
        caller = callers.authenticate(world.db, self.token, wall_clock())
        self.scope_ids, self.caught_up = set(caller.grants), False
        try:
            with Subscriber(world.feeds, world.db, wall_clock, caller, None, 60).subscribed(
                self.cursor
            ) as stream:
                async for messages in stream:
                    for message in messages:
                        self.take(message)
                    if not self.willing.is_set():
                        await self.willing.wait()
        except HubError as error:
            self.expire(error.to_json())

    def take(self, message):
        match message.event:
            case "notification":
                assert self.unread(message.id) == [message.id]
            case "cursor":
                assert self.unread(message.id) == []
                self.caught_up = not message.data["hasMore"]
            case "permission.revoked":
                assert self.id in self.world.revoked
            case _:
                missed = self.unread(message.data["error"]["details"]["minCursor"])
                assert missed or not self.caught_up, "expired by others' events"
                self.expire(message.data["error"])
        self.cursor = message.id or self.cursor

    def expire(self, error):
        assert error["code"] == Code.CURSOR_EXPIRED
        assert error["details"]["minCursor"] > self.cursor
        self.cursor = error["details"]["minCursor"]


class World:
    def __init__(self, writer, db):
        self.writer, self.db, self.feeds = writer, db, Feeds(writer, db, max_streams=1)
        self.log, self.revoked, self.readers = [], set(), []

    def found(self, tx):
        root = scopes.create_tenant(tx, "default", "main")
        self.scope_ids = [root.id, scopes.create(tx, root.tenant_id, "lab").id]
        for role in ROLES:
            person_id, token = people.create(tx, root.tenant_id, role), tokens.mint(TokenKind.SESSION)
            tokens.issue(tx, token, TokenKind.SESSION, person_id, None)
            for scope_id in self.scope_ids:
                people.grant(tx, person_id, scope_id, role)
            self.readers.append(Reader(self, person_id, token, role))

    def write(self, tx, events):
        for kind, scope, reader in events:
            audience = self.scope_ids[scope], EVERYONE if reader is None else self.readers[reader].id
            outbox.append(tx, kind, *audience, "tsk_1")
            self.log.append((outbox.window(tx).head, kind, *audience))

    def prune(self, tx, kept):
        """Never an event of this very commit, as the hub always keeps the latest."""
        outbox.raise_floor(tx, min(outbox.window(tx).head - kept, outbox.window(self.db).head))

    def revoke(self, tx, number):
        self.revoked.add(self.readers[number].id)
        sql = "DELETE FROM grants WHERE principal_id = ? AND scope_id = ?"
        tx.run(sql, self.readers[number].id, self.scope_ids[1])

    async def do(self, action, argument):
        if action in ("write", "prune", "revoke"):
            await self.writer.submit(getattr(self, action), argument)
            return
        reader = self.readers[argument]
        if action == "disconnect":
            reader.connection.cancel()
        if action == "resume":
            reader.willing.set()
        elif reader.willing.is_set():
            reader.willing = trio.Event()


async def play(folder, rounds):
    async with open_writer(DataFolder(folder)) as (writer, db), trio.open_nursery() as nursery:
        world = World(writer, db)
        await writer.submit(world.found)
        for reader in world.readers:
            nursery.start_soon(reader.run)
        for simultaneous in rounds:
            async with trio.open_nursery() as actions:
                for action in simultaneous:
                    actions.start_soon(world.do, *action)
        for reader in world.readers:
            reader.willing.set()
        await trio.testing.wait_all_tasks_blocked()
        for reader in world.readers:
            assert reader.unread(outbox.window(db).head) == []
        nursery.cancel_scope.cancel()


@example(
    [
        [("write", [("task.running", 0, 1)])],
        [("stall", 0)],
        [("write", [("task.delivered", 0, 0)])],
        [("write", [("task.running", 0, 1)])],
        [("revoke", 2)],
        [("write", [("task.running", 0, 1)] * 5)],
        [("prune", 1)],
    ]
)
@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.lists(step, min_size=1, max_size=3), min_size=10, max_size=30))
def test_each_reader_gets_exactly_its_events_in_order_or_is_told_that_its_cursor_expired(rounds):
    with tempfile.TemporaryDirectory() as folder:
        trio.run(play, Path(folder) / "data", rounds)
