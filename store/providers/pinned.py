"""A provider's revision as the objects that calls use. Revisions never change, so these are built once."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Literal, TypedDict

from attrs import frozen
from jsonschema_rs import Validator

from store import fitting, jsontext, shapes
from store.assets import records
from store.database import Reader, cached
from store.errors import Code, HubError
from store.identity.roles import Role
from store.jsontext import JsonObject
from store.providers import naming
from store.providers.declaration import Declaration, ToolRule, hints

KIND = "provider"
CALL_TOOL = "tools/call"


@frozen(eq=False)
class Provider:
    id: str
    revision_id: str
    scope_id: str
    name: str
    profile: str
    profile_digest: str
    credential_id: str | None
    declaration: Declaration

    @property
    def private(self) -> bool:
        """Whether what it returns is for the caller alone, even in work that is handed over."""
        return self.declaration.readers is not None or self.declaration.credential.per_caller


class Governance(TypedDict):
    effect: Literal["read", "write"]
    minimumRole: Role
    approval: bool  # whether a call needs its user's confirmation


@frozen(eq=False)
class Tool:
    name: str
    provider: Provider
    definition: JsonObject  # as the upstream listed it when it was pinned
    rule: ToolRule
    method: str = CALL_TOOL  # prompts and resources are entries too: see `offers`

    @cached_property
    def writes(self) -> bool:
        return self.rule.writes(self.definition)

    @cached_property
    def needs_confirmation(self) -> bool:
        return hints(self.definition, "destructiveHint") if self.rule.approval is None else self.rule.approval

    @cached_property
    def minimum_role(self) -> Role:
        """Whatever is declared, a guest neither writes nor uses a credential."""
        beyond_guests = self.writes or self.provider.credential_id is not None
        return (
            Role.MEMBER if beyond_guests and self.rule.minimum_role is Role.GUEST else self.rule.minimum_role
        )

    @cached_property
    def governance(self) -> Governance:
        return {
            "effect": "write" if self.writes else "read",
            "minimumRole": self.minimum_role,
            "approval": self.needs_confirmation,
        }

    @cached_property
    def digest(self) -> str:
        """Changes when a call that was admitted earlier would no longer mean the same."""
        care = self.governance, self.provider.private, self.provider.declaration.exclusive
        return jsontext.digest([self.definition["name"], self.definition["inputSchema"], *care])[:16]

    @cached_property
    def validator(self) -> Validator:
        whose = f"The input schema of {self.definition['name']!r}"
        advice = 'Mend the server, or make the tool "hidden" in the declaration.'
        return fitting.compiled(self.definition.get("inputSchema"), whose, advice)

    def check(self, arguments: JsonObject) -> None:
        fitting.require_fit(self.validator, arguments, f"The arguments do not fit the schema of {self.name}")


def credential_of(manifest: JsonObject) -> str | None:
    """A manifest lists its credentials by id, and a provider signs in with at most one."""
    return next(iter(manifest["credentials"]), None)


@cached()
def provider(db: Reader, revision_id: str) -> Provider:
    revision = records.revision(db, revision_id)
    asset, manifest = records.asset(db, revision.asset_id), revision.manifest
    return Provider(
        asset.id,
        revision_id,
        asset.scope_id,
        asset.name,
        manifest["profile"]["name"],
        manifest["profile"]["digest"],
        credential_of(manifest),
        shapes.parse(Declaration, manifest["declaration"]),
    )


@cached()
def tools(db: Reader, revision_id: str) -> Mapping[str, Tool]:
    owner, named = provider(db, revision_id), dict[str, Tool]()
    taken: dict[str, str] = {}
    for definition in records.revision(db, revision_id).manifest["provides"]["tools"]:
        rule = owner.declaration.tools.get(definition["name"], ToolRule())
        if rule.hidden:
            continue
        name = naming.public_name(owner.declaration.alias or owner.name, rule.name or definition["name"])
        if naming.flat(name) in taken:
            raise HubError(
                Code.TOOL_NAME_CONFLICT,
                f"The tools {taken[naming.flat(name)]!r} and {definition['name']!r} would both be {name}. "
                'In the declaration, give one of them a "name" or make it "hidden".',
                tool=name,
            )
        taken[naming.flat(name)] = definition["name"]
        named[name] = Tool(name, owner, definition, rule)
    _require_sound_checks(named.values())
    return named


def _require_sound_checks(tools: Collection[Tool]) -> None:
    reads = {tool.definition["name"] for tool in tools if not tool.writes}
    for check in filter(None, (tool.rule.reconcile for tool in tools)):
        if check.tool not in reads:
            message = (
                f"A reconcile check must call one of the provider's read tools, and {check.tool!r} is none."
            )
            raise HubError(Code.INVALID_PAYLOAD, message)
        for schema in filter(None, (check.happened_when, check.absent_when)):
            fitting.compiled(schema, "A schema of a reconcile check")
