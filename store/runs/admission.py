"""Accepting a run, whether a person asks for it or a trigger does."""

from attrs import Factory, frozen

from store import audit, jsontext
from store.assets import records as assets
from store.assets.records import Asset, Revision
from store.blobs import Blob
from store.database import Reader, Transaction
from store.errors import Code, HubError, not_found
from store.identity import callers, host_names, scopes
from store.identity.callers import Caller
from store.identity.scopes import EVERYONE
from store.jsontext import JsonObject
from store.providers import catalog, pinned
from store.providers.pinned import Tool
from store.runs import inputs, orders, records
from store.runs.runners import Runners
from store.tasks import admission, leases
from store.tasks import records as tasks
from store.tasks.records import Flow, Phase, Task


@frozen
class Plan:
    """What is to run, for whom and with which rights."""

    principal_id: str
    skill: Asset
    tools: tuple[str, ...] = ()  # none: the skill's own, or else its owner's read tools
    confirmed: tuple[str, ...] = ()  # in advance, which only an approved bot can do
    runner: str | None = None
    worker: str | None = None
    private: bool = False
    trigger: JsonObject = Factory(lambda: {"kind": "request"})
    draft: Revision | None = None  # for a trial
    input: JsonObject = Factory(dict)
    triggered: bool = False  # whether the hub adds its `trigger` to that input


def skill_named(db: Reader, scope_id: str, name: str) -> Asset:
    if skill := assets.named(db, scope_id, records.SKILL, name):
        return skill
    raise not_found(f"skill {name[:100]!r}")


def check(db: Reader, plan: Plan, revision: Revision | None = None) -> list[Tool]:
    """The tools that the run would get, or the HubError that says why it could not start.

    With `revision`, that one is checked in place of the one in force, approved or not.
    """
    revision = revision or _revision(db, plan)
    orders.declared_outputs(revision)
    declared = revision.manifest if plan.skill.kind == records.SKILL else {"inputs": [], "tools": []}
    approved = revision.state == "approved"
    inputs.require_given(
        plan.skill.name, declared["inputs"], plan.input, approved=approved, triggered=plan.triggered
    )
    tools = _tools(db, plan, declared["tools"])
    scope = scopes.get(db, plan.skill.scope_id)
    if plan.worker is None:
        Runners(db.folder).choose(plan.runner, host_names.of(scope))
    elif not db.value(
        "SELECT 1 FROM workers JOIN principals ON id = principal_id "
        "WHERE tenant_id = ? AND name = ? COLLATE BINARY AND revoked_at IS NULL",
        scope.tenant_id,
        plan.worker,
    ):
        raise not_found(f"worker {plan.worker!r}")
    return tools


def admit(
    tx: Transaction, plan: Plan, title: str, given: Blob, max_queued: int, actor: Caller | None = None
) -> Task:
    """A run that could read what is not for the whole scope is private from its start."""
    tools, scope_id = check(tx, plan), plan.skill.scope_id
    admission.require_room(tx, plan.principal_id, max_queued)
    private = plan.private or plan.draft or any(tool.provider.private for tool in tools)
    reader_id = plan.principal_id if private else EVERYONE
    task = tasks.create(tx, plan.principal_id, scope_id, reader_id, Flow.RUN, title, Phase.QUEUED, given)
    tx.insert(
        "runs",
        task_id=task.id,
        revision_id=_revision(tx, plan).id,
        trial=plan.draft is not None,
        runner=plan.runner,
        worker=plan.worker,
        tools=jsontext.encode([tool.name for tool in tools]),
        confirmed=jsontext.encode(plan.confirmed),
        trigger=jsontext.encode(plan.trigger),
    )
    owner = callers.name_of(tx, plan.principal_id)
    audit.record(tx, actor, scope_id, "skill.run", plan.skill.name, task.id, owner=owner)
    leases.offer_queued(tx, task)
    return task


def _revision(db: Reader, plan: Plan) -> Revision:
    return plan.draft or assets.revision(db, assets.in_force(assets.asset(db, plan.skill.id)))


def _tools(db: Reader, plan: Plan, declared: list[str]) -> list[Tool]:
    scope_id, owner = plan.skill.scope_id, callers.name_of(db, plan.principal_id)
    role = orders.require_member(db, plan.principal_id, scope_id)
    owned = {
        name: tool
        for name, tool in catalog.running(db, scopes.get(db, scope_id).tenant_id).items()
        if tool.provider.scope_id == scope_id
        and tool.method == pinned.CALL_TOOL
        and catalog.is_open_to(tool, owner, role)
    }
    if declared and (beyond := sorted(set(plan.tools).difference(declared))):
        message = f"{plan.skill.name} does not declare the tool {beyond[0][:100]!r}."
        raise HubError(Code.SKILLPACK_CHECK_FAILED, message)
    names = plan.tools or declared or [name for name, tool in owned.items() if not tool.writes]
    if missing := sorted(set(names).difference(owned)):
        message = f"The run needs the tool {missing[0][:100]!r}, which {owner} cannot call in this scope."
        raise HubError(Code.DEPENDENCY_NOT_APPROVED, message)
    if stray := sorted(set(plan.confirmed).difference(names)):
        message = f"{stray[0][:100]!r} is confirmed in advance, but is not one of the run's tools."
        raise HubError(Code.INVALID_PAYLOAD, message)
    # A trial is there to show what the skill really calls, so it is offered more than it declares.
    return [owned[name] for name in (owned if plan.draft and not plan.tools else dict.fromkeys(names))]
