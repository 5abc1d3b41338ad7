"""A caller's permissions as the three verdicts that harnesses know."""

from typing import TypedDict

from store.database import Reader
from store.identity.callers import Caller
from store.identity.roles import Action
from store.providers import catalog


class ToolPermissions(TypedDict):
    allow: list[str]
    ask: list[str]
    deny: list[str]


def verdicts(db: Reader, caller: Caller, scope_name: str | None) -> ToolPermissions:
    """Tools by verdict. A plain write has none, so that the harness's own prompt stays.

    A tool is denied only where the role alone is too low. One that is hidden for another reason is not named.
    """
    roles = {scope.id: caller.grants[scope.id].role for scope in caller.scopes(scope_name, Action.CALL)}
    found: ToolPermissions = {"allow": [], "ask": [], "deny": []}
    for name, tool in catalog.approved(db, caller.tenant_id).items():
        role = roles.get(tool.provider.scope_id)
        if role is None or not catalog.is_reader(tool.provider, caller.name):
            continue
        if not catalog.is_open_to(tool, caller.name, role):
            found["deny"].append(name)
        elif tool.needs_confirmation:
            found["ask"].append(name)
        elif not tool.writes:
            found["allow"].append(name)
    return found
