"""What a provider's revision must get right about verifying, before it can be approved."""

from store.assets.kinds import Reference
from store.assets.records import Asset, Revision
from store.database import Reader
from store.errors import Code, HubError
from store.providers import pinned


def originals(db: Reader, _: Asset, revision: Revision) -> list[Reference]:
    """The command trees and contracts that it reads."""
    rules = pinned.provider(db, revision.id).declaration.tools.values()
    names = {name for rule in rules for name in rule.verify.points.values() if name}
    return [Reference("original", name) for name in sorted(names)]


def check(db: Reader, revision: Revision) -> None:
    """A slip here would leave a rule that reads as a guard and guards nothing."""
    declaration, tools = pinned.provider(db, revision.id).declaration, pinned.tools(db, revision.id).values()
    for tool in tools:
        known = tool.definition["inputSchema"].get("properties")
        if known and (unknown := sorted(tool.rule.verify.arguments - set(known))):
            raise _invalid(f"{tool.definition['name']} has no argument {unknown[0]!r} to verify")
    if strangers := sorted(declaration.host_command_policies.keys() - set(declaration.allowed_test_hosts)):
        raise _invalid(f"hostCommandPolicies names {strangers[0]!r}, which is not in allowedTestHosts")
    maps_hosts = any(rule.verify.host_command for rule in declaration.tools.values())
    if maps_hosts != bool(declaration.allowed_test_hosts):
        raise _invalid("allowedTestHosts and a tool's verify.hostCommand only work together, so give both")


def _invalid(cause: str) -> HubError:
    return HubError(Code.INVALID_PAYLOAD, f"The declaration cannot be used: {cause}.")
