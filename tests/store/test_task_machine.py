"""The task rules, driven in random order against a model of what each worker has really sent."""

import math
import shutil
from collections import Counter
from contextlib import closing, suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from store import blobs, jsontext, profiles
from store.assets import approvals, changes, decisions
from store.credentials.proposals import Draft
from store.database import Transaction
from store.errors import Code, HubError
from store.folder import DataFolder
from store.identity import callers, people, tokens
from store.identity.roles import Action
from store.migrations import migrate
from store.outcomes import Lost, Refused
from store.providers import catalog, registration
from store.providers.declaration import Declaration
from store.receipts import Attempt
from store.signals import Queued
from store.tasks import (
    admission,
    inputs,
    leases,
    reconciling,
    records,
    recovery,
    settlement,
    steering,
    workers,
)
from store.tasks.admission import Submission
from store.tasks.records import Flow

LIFE = 1000
FINAL = {"delivered", "failed", "cancelled"}
TOOLS = [{"name": "write", "inputSchema": {}}]
MOVES = ["cancel", "respond", "replace", "reconcile"]
picks = st.integers(0, 1)
providers = st.sampled_from(["near", "far"])
stages = st.sampled_from(["queued", "leased", "sent", "asking", "answered", "refused", "lost"])


def found(tx):
    """An administrator, a worker, and one write tool for each kind of worker."""
    people.found_tenant(tx, "default", "no password")
    tokens.open_session(tx, "admin", people.account(tx, "default", "admin").id)
    admin = callers.authenticate(tx, "admin", tx.now)
    workers.add(tx, admin, "far", "worker")
    scope = admin.scope(None, Action.PROPOSE)
    profile = profiles.parse("up", b'url = "http://127.0.0.1:1"')
    for name, declaration in (("near", Declaration(exclusive=True)), ("far", Declaration(workers=("far",)))):
        item = registration.item(tx, Draft(scope, name, profile, declaration), None, {"tools": TOOLS})
        proposal = changes.propose(tx, admin, scope, name, [item])
        approval = approvals.get(tx, proposal["approvalId"])
        decisions.decide(tx, admin, approval.id, True, approval.binding, None)


class Tasks(RuleBasedStateMachine):
    def __init__(self, template, folder):
        super().__init__()
        shutil.copy(template.database, folder.database)
        self.tx, self.now = Transaction(folder), 1
        self.admin, worker = (callers.authenticate(self.tx, token, self.now) for token in ("admin", "worker"))
        self.remote = leases.RemoteClaimant(worker.id, worker.name, LIFE)
        self.task_ids, self.orders, self.offered, self.by_key = [], [], set(), {}
        self.in_flight, self.ran, self.final = set(), Counter(), {}
        self.lapses_at = {}  # of each order; the embedded worker's lapse only with a restart

    def teardown(self):
        self.tx.close()

    def do(self, command, *args, **options):
        """Like the writer. A refusal gives None."""
        self.tx.begin(self.now)
        result = None
        with suppress(HubError):
            result = self.tx.attempt(lambda tx: command(tx, *args, **options) or command is leases.intend)
        self.tx.commit()
        self.offered |= {signal.task_id for signal in self.tx.signals if isinstance(signal, Queued)}
        return result

    def task(self, pick):
        return records.get(self.tx, self.task_ids[-1 - pick % len(self.task_ids)])

    def order(self, pick):
        return self.orders[-1 - pick % len(self.orders)]

    def blob(self, value):
        return blobs.prepare(self.tx.folder, jsontext.encode(value))

    def near_phases(self):
        tasks = (records.get(self.tx, task_id) for task_id in self.task_ids)
        return {task.phase for task in tasks if task.tool == "near.write"}

    @initialize(provider=providers, stage=stages, move=st.sampled_from([None, *MOVES]))
    def begin(self, provider, stage, move):
        self.submit(provider, 0, "queued")
        self.submit(provider, 1, stage, move)

    @rule(provider=providers, key=st.integers(0, 9), stage=stages, move=st.sampled_from([None, *MOVES]))
    def submit(self, provider, key, stage, move=None):
        """Take a task some way at once, since random steps alone seldom get far."""
        tool = catalog.callable_tool(self.tx, self.admin, None, f"{provider}.write")
        attempt = Attempt(self.admin.id, "", provider, str(key), "")
        given = self.blob({"key": key})
        submission = Submission(
            tool, given, given.sha256, attempt, False, None, Flow.EXECUTION, "work", False
        )
        if not (admitted := self.do(admission.admit, self.admin, submission, 100, False)):
            return
        assert self.by_key.setdefault((provider, key), admitted.task_id) == admitted.task_id
        if admitted.deduplicated:
            return
        self.task_ids.append(admitted.task_id)
        if stage != "queued" and self.lease(self.task(0)) and stage != "leased":
            self.send(0)
            if stage == "asking":
                self.ask(0)
            elif stage != "sent":
                self.report(0, stage)
        if move:
            self.steer(0, move)

    @rule(pick=picks, send=st.booleans())
    def claim(self, pick, send):
        if self.lease(self.task(pick)) and send:
            self.send(0)

    def lease(self, task):
        remote = self.remote if task.tool == "far.write" else None
        if leases.is_taken(self.tx, leases.lane_of(leases.provider_of(self.tx, task), task.principal_id)):
            return None  # its queue holds it back
        self.offered.discard(task.id)
        if order := self.do(leases.claim, task.id, remote=remote):
            assert all(order.fence > earlier.fence for earlier in self.orders)
            assert remote or "unknown" not in self.near_phases()
            self.orders.append(order)
            self.lapses_at[order] = self.now + LIFE if remote else math.inf
        return order

    @precondition(lambda self: self.orders)
    @rule(pick=picks, late=st.booleans())
    def send(self, pick, late=False):
        self.now += LIFE * late
        order = self.order(pick)
        if order not in self.in_flight and self.do(leases.intend, order.fence):
            assert self.now < self.lapses_at[order]
            assert order.arguments.sha256 == records.get(self.tx, order.task_id).input_sha256
            self.in_flight.add(order)
            self.ran[order.task_id] += 1

    @precondition(lambda self: self.orders)
    @rule(pick=picks, end=st.sampled_from(["answered", "refused", "lost"]), late=st.booleans())
    def report(self, pick, end, late=False):
        self.now += LIFE * late
        order = self.order(pick)
        sent = order in self.in_flight
        if sent and end == "answered":
            outcome = settlement.Result(self.blob({"fence": order.fence}), sanitized=False)
        elif sent and end == "lost":
            outcome = Lost(HubError(Code.RUNTIME_FAILED, "Lost."))
        else:
            outcome = Refused(HubError(Code.INVALID_PAYLOAD, "Refused."))
        before, operation = records.get(self.tx, order.task_id), leases.operation(self.tx, order.fence)
        counted = self.do(settlement.report, order.fence, outcome, LIFE)
        if sent and end == "refused" and counted:
            self.ran[order.task_id] -= 1
            self.in_flight.discard(order)
        if operation.ended_at is None:
            assert counted == (self.now < self.lapses_at[order])
        elif operation.lease_lost or before.phase in FINAL:
            assert not counted
            assert records.get(self.tx, order.task_id) == before

    @precondition(lambda self: self.in_flight)
    @rule(pick=picks)
    def ask(self, pick):
        if (order := self.order(pick)) in self.in_flight:
            self.do(
                lambda tx: inputs.ask(
                    tx, records.get(tx, leases.live(tx, order.fence, tx.now).task_id), {"key": {}}, LIFE
                )
            )

    @rule(pick=picks, move=st.sampled_from(MOVES))
    def steer(self, pick, move):
        task, given = self.task(pick), self.blob({"at": self.now})
        tool = catalog.callable_tool(self.tx, self.admin, None, task.tool)
        command, *args = {
            "cancel": [steering.cancel],
            "respond": [steering.respond, None, None, "decline", None],
            "replace": [steering.replace_input, None, tool, given, given.sha256],
            "reconcile": [reconciling.state, True, "It did."],
        }[move]
        if self.do(command, self.admin, task.id, *args) and move == "replace":
            assert not self.ran[task.id]

    @rule(chores_run=st.booleans())
    def expire(self, chores_run):
        self.now += LIFE
        for chore in (inputs.EXPIRY, workers.LEASE_EXPIRY) if chores_run else ():
            self.do(chore.step)

    @rule()
    def restart(self):
        self.offered.clear()
        self.do(recovery.recover, LIFE)
        for order in self.orders:
            self.lapses_at[order] = self.now + LIFE if order.name == "far.write" else self.now

    @invariant()
    def every_phase_is_true(self):
        tasks = [records.get(self.tx, task_id) for task_id in self.task_ids]
        for task in tasks:
            ran, live = self.ran[task.id], leases.of_task(self.tx, task)
            waits = any(pending.status == "open" for pending in inputs.of_task(self.tx, task.id))
            assert ran <= 1
            assert ran == {"delivered": 1, "unknown": 1, "failed": 0, "cancelled": 0, "queued": 0}.get(
                task.phase, ran
            )
            assert waits == (task.phase == "waiting-input")
            assert waits or bool(live) == (task.phase == "running")
            assert task.phase != "queued" or task.id in self.offered
            assert self.final.get(task.id, task.phase) == task.phase
            if task.phase in FINAL:
                self.final[task.id] = task.phase
        assert sum(bool(leases.of_task(self.tx, task)) for task in tasks if task.tool == "near.write") <= 1
        assert self.tx.value("SELECT total(queued) FROM backlogs") == sum(
            task.phase == "queued" for task in tasks
        )


def test_no_order_of_events_sends_a_write_twice_or_tells_a_lie(tmp_path_factory):
    template = DataFolder(tmp_path_factory.mktemp("template"))
    migrate(template)
    with closing(Transaction(template)) as tx:
        tx.begin(1)
        found(tx)
        tx.commit()

    run_state_machine_as_test(
        lambda: Tasks(template, DataFolder(tmp_path_factory.mktemp("run"))),
        settings=settings(max_examples=120, stateful_step_count=20, derandomize=True, deadline=None),
    )
