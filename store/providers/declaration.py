"""A provider's declaration: the approved rules for its tools, and the only source of governance."""

from typing import Literal

from attrs import Factory, frozen

from store.identity.roles import Role
from store.shapes import Name


@frozen
class ToolRule:
    """Overrides for one tool. What is left out follows from the tool's annotations."""

    name: Name | None = None
    effect: Literal["read", "write"] | None = None
    minimum_role: Role = Role.MEMBER
    approval: bool | None = None
    hidden: bool = False


@frozen
class Declaration:
    tools: dict[str, ToolRule] = Factory(dict)  # by the upstream's own name
    alias: Name | None = None  # the prefix of the tools' names, in place of the provider's name
    readers: tuple[Name, ...] | None = None
    exclusive: bool = False
    execution_is_change: bool = False
    allow_plain_http: bool = False
