"""A scope's policy. It changes only through a change set."""

from typing import Annotated, Literal, TypeAlias

from attrs import Factory, asdict, frozen
from msgspec import Meta

from store import jsontext, shapes
from store.database import Reader, Transaction, cached
from store.identity import groups
from store.identity.roles import Role
from store.ids import DAY, HOUR, MINUTE
from store.jsontext import JsonObject
from store.shapes import Line

Bucket: TypeAlias = Literal[
    "awaitingMyApproval", "awaitingMyResponse", "submittedByMe", "ownedByMe", "exceptions"
]
Sla: TypeAlias = Annotated[int, Meta(ge=1, le=365 * DAY)]
Pattern: TypeAlias = Annotated[str, Meta(min_length=1, max_length=500)]

DEFAULT_SLA_MS: dict[Bucket, int] = {
    "awaitingMyApproval": DAY,
    "awaitingMyResponse": 5 * MINUTE,
    "submittedByMe": HOUR,
    "ownedByMe": HOUR,
    "exceptions": HOUR,
}


@frozen
class Policy:
    two_person_rule: bool = True
    audit_bodies: bool = False  # administrators may open the arguments and results of private calls
    mask_patterns: Annotated[tuple[Pattern, ...], Meta(max_length=32)] = ()
    calls_per_minute: Annotated[int, Meta(ge=1, le=10_000_000)] | None = None  # of each principal
    call_bodies_days: Annotated[int, Meta(ge=1, le=36_500)] | None = None  # then private calls' bodies expire
    sla_ms: dict[Bucket, Sla] = Factory(DEFAULT_SLA_MS.copy)
    group_roles: dict[Line, Role] = Factory(dict)  # by the identity provider's name for the group

    def to_json(self) -> JsonObject:
        """Every field, also at its default, so that a reviewer sees the whole policy."""
        return {shapes.camel(name): value for name, value in asdict(self).items()}

    def changed(self, change: JsonObject) -> "Policy":
        """Whatever `change` leaves out stays as it is."""
        changed = shapes.parse(Policy, self.to_json() | change)
        return shapes.parse(Policy, changed.to_json() | {"slaMs": self.sla_ms | changed.sla_ms})


@cached("scopes")
def of(db: Reader, scope_id: str) -> Policy:
    return shapes.parse(Policy, jsontext.decode(db.value("SELECT policy FROM scopes WHERE id = ?", scope_id)))


def put(tx: Transaction, scope_id: str, policy: Policy) -> None:
    tx.run("UPDATE scopes SET policy = ? WHERE id = ?", jsontext.encode(policy.to_json()), scope_id)
    groups.apply_to_everyone(tx, scope_id, policy.group_roles)
