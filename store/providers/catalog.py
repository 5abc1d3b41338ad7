"""The tools that an identity may call right now."""

from collections.abc import Mapping

from store.database import Reader, cached
from store.errors import Code, HubError, not_found
from store.identity import scopes
from store.identity.callers import Caller
from store.identity.roles import Action, Role
from store.providers import drift, offers, pinned
from store.providers.pinned import Provider, Tool

TABLES = ("assets", "drift")  # a catalog changes only with these, or with its caller


@cached("assets")
def providers(db: Reader) -> Mapping[str, Provider]:
    """The running providers of every tenant, by id."""
    rows = db.rows(
        "SELECT id, revision_id FROM assets WHERE kind = ? AND state = 'running' ORDER BY name", pinned.KIND
    )
    return {provider_id: pinned.provider(db, revision_id) for provider_id, revision_id in rows}


@cached("assets")
def approved(db: Reader, tenant_id: str) -> Mapping[str, Tool]:
    """The tools, prompts and resources of the tenant's running providers, with those that are withheld."""
    return {
        name: tool
        for provider in providers(db).values()
        if scopes.get(db, provider.scope_id).tenant_id == tenant_id
        for name, tool in {
            **pinned.tools(db, provider.revision_id),
            **offers.entries(db, provider.revision_id),
        }.items()
    }


@cached(*TABLES)
def running(db: Reader, tenant_id: str) -> Mapping[str, Tool]:
    tools = approved(db, tenant_id)
    return {name: tool for name, tool in tools.items() if not drift.of(db, tool.provider.id).withholds(tool)}


def is_reader(provider: Provider, username: str) -> bool:
    readers = provider.declaration.readers
    return readers is None or username.lower() in map(str.lower, readers)


def is_open_to(tool: Tool, username: str, role: Role | None) -> bool:
    return role is not None and role.includes(tool.minimum_role) and is_reader(tool.provider, username)


def visible(db: Reader, caller: Caller, scope_name: str | None, method: str = pinned.CALL_TOOL) -> list[Tool]:
    roles = {scope.id: caller.grants[scope.id].role for scope in caller.scopes(scope_name, Action.CALL)}
    tools = (tool for tool in running(db, caller.tenant_id).values() if tool.method == method)
    if run := caller.run:
        tools = (tool for tool in tools if tool.name in run.tools)
    return [tool for tool in tools if is_open_to(tool, caller.name, roles.get(tool.provider.scope_id))]


@cached(*TABLES)
def callable_tool(db: Reader, caller: Caller, scope_name: str | None, name: str) -> Tool:
    tool = approved(db, caller.tenant_id).get(name)
    scope_ids = [scope.id for scope in caller.scopes(scope_name, Action.CALL)]
    if tool is None or tool.provider.scope_id not in scope_ids:
        raise not_found(f"tool {name[:100]!r}")
    if not is_open_to(tool, caller.name, caller.grants[tool.provider.scope_id].role):
        raise not_found(f"tool {name[:100]!r}")
    if drift.of(db, tool.provider.id).withholds(tool):
        raise HubError(
            Code.SOURCE_NOT_APPROVED,
            f"{name} is withheld: its provider is no longer as it was approved. Nothing was sent. "
            f"Ask an administrator to look at the provider {tool.provider.name}.",
        )
    return tool
