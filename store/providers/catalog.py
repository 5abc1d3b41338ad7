"""The tools that an identity may call right now."""

from collections.abc import Mapping

from store.database import Reader, cached
from store.errors import not_found
from store.identity.callers import Caller
from store.identity.roles import Action, Role
from store.providers import pinned
from store.providers.pinned import Tool

TABLES = ("assets",)  # a catalog changes only with these, or with its caller


@cached(*TABLES)
def running(db: Reader, tenant_id: str) -> Mapping[str, Tool]:
    revision_ids = db.values(
        "SELECT revision_id FROM scopes s JOIN assets ON scope_id = s.id "
        "WHERE tenant_id = ? AND kind = ? AND state = 'running' ORDER BY assets.name",
        tenant_id,
        pinned.KIND,
    )
    return {
        name: tool for revision_id in revision_ids for name, tool in pinned.tools(db, revision_id).items()
    }


def is_open_to(tool: Tool, username: str, role: Role | None) -> bool:
    readers = tool.provider.declaration.readers
    is_reader = readers is None or username.lower() in map(str.lower, readers)
    return role is not None and role.includes(tool.minimum_role) and is_reader


def visible(db: Reader, caller: Caller, scope_name: str | None) -> list[Tool]:
    roles = {scope.id: caller.grants[scope.id].role for scope in caller.scopes(scope_name, Action.CALL)}
    tools = running(db, caller.tenant_id).values()
    return [tool for tool in tools if is_open_to(tool, caller.name, roles.get(tool.provider.scope_id))]


@cached(*TABLES)
def callable_tool(db: Reader, caller: Caller, scope_name: str | None, name: str) -> Tool:
    tool = running(db, caller.tenant_id).get(name)
    scope_ids = [scope.id for scope in caller.scopes(scope_name, Action.CALL)]
    if tool is None or tool.provider.scope_id not in scope_ids:
        raise not_found(f"tool {name[:100]!r}")
    if not is_open_to(tool, caller.name, caller.grants[tool.provider.scope_id].role):
        raise not_found(f"tool {name[:100]!r}")
    return tool
