"""How a file on a host, a profile or a runner, names the scopes that may use it."""

from collections.abc import Sequence

from store.identity.people import FIRST_TENANT, ROOT_SCOPE
from store.identity.scopes import Scope


def of(scope: Scope) -> tuple[str, ...]:
    """Every scope goes by tenant/scope, and one of the first tenant also by its name alone."""
    full = f"{scope.tenant}/{scope.name}".lower()
    return (full, scope.name.lower()) if scope.tenant == FIRST_TENANT else (full,)


def admit(listed: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a file's `scopes` hold one of a scope's `names`. An empty list stands for the root scope."""
    return any(each.lower() in names for each in listed or [ROOT_SCOPE])
