"""A provider's declaration: the approved rules for its tools, and the only source of governance."""

from collections.abc import Iterable
from typing import Literal

from attrs import Factory, frozen

from store.credentials.rule import CredentialRule
from store.hooks.mappings import HostCommandPolicy, Verify
from store.identity.roles import Role
from store.jsontext import JsonObject
from store.shapes import Line, Name


@frozen
class Check:
    """A read-only call that shows whether a write took effect. Its result is matched against JSON Schemas."""

    tool: str
    happened_when: JsonObject
    absent_when: JsonObject | None = None
    arguments: JsonObject = Factory(dict)
    # More arguments, each taken from the write's argument of that name.
    from_input: dict[str, str] = Factory(dict)


@frozen
class ToolRule:
    """Overrides for one tool. What is left out follows from the tool's annotations."""

    name: Name | None = None
    effect: Literal["read", "write"] | None = None
    minimum_role: Role = Role.MEMBER
    approval: bool | None = None
    hidden: bool = False
    reconcile: Check | None = None
    verify: Verify = Factory(Verify)

    def writes(self, definition: JsonObject) -> bool:
        return self.effect == "write" if self.effect else not hints(definition, "readOnlyHint")


@frozen
class Declaration:
    tools: dict[str, ToolRule] = Factory(dict)  # by the upstream's own name
    alias: Name | None = None  # the prefix of the tools' names, in place of the provider's name
    credential: CredentialRule = Factory(CredentialRule)
    readers: tuple[Name, ...] | None = None
    exclusive: bool = False
    execution_is_change: bool = False
    workers: tuple[Name, ...] = ()  # none: the hub's own
    allow_plain_http: bool = False
    allowed_test_hosts: tuple[Line, ...] = ()
    host_command_policies: dict[str, HostCommandPolicy] = Factory(dict)  # by host

    def effects(self, definitions: Iterable[JsonObject]) -> dict[str, list[str]]:
        """The upstream's names of the tools that callers get, as reads and writes."""
        found: dict[str, list[str]] = {"reads": [], "writes": []}
        for definition in definitions:
            if not (rule := self.tools.get(definition["name"], ToolRule())).hidden:
                found["writes" if rule.writes(definition) else "reads"].append(definition["name"])
        return found


def hints(definition: JsonObject, hint: str) -> bool:
    annotations = definition.get("annotations")
    return isinstance(annotations, dict) and annotations.get(hint) is True
