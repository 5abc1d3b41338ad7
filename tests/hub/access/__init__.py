"""Who may use which route. Every module here lists its `ROWS`, and may add records with `populate(world)`.

A row names those who get past the route's guards. Everyone else must be refused with 401, 403 or 404.
Each request names the scope `main`. For `foreigner` that is their own tenant's, so they are let into lists there.
"""

from attrs import field, frozen

ADMINS = frozenset({"admin"})
MEMBER_SESSIONS = ADMINS | {"owner", "member"}
MEMBERS = MEMBER_SESSIONS | {"owner's agent", "admin's agent"}
SESSIONS = MEMBER_SESSIONS | {"guest"}
READERS = MEMBERS | {"guest"}
OWNER = frozenset({"owner", "owner's agent"})  # of the private records
NEIGHBOUR = frozenset({"neighbour"})  # administers another scope of the tenant
FOREIGNER = frozenset({"foreigner"})  # administers another tenant's root scope
OUTSIDERS = NEIGHBOUR | FOREIGNER
WORKER = frozenset({"worker"})
WITH_TOKEN = READERS | OUTSIDERS | WORKER
EVERYONE = WITH_TOKEN | {"anonymous", "suspended"}


@frozen
class Row:
    """`id` and any text of `fields` in braces are looked up among the world's records."""

    route: str
    allowed: frozenset
    id: str | None = None
    fields: dict = field(factory=dict)
    then: tuple = ()  # errors that lie beyond the guards, and so count as getting past them
    scoped: bool = True
    ends_session: bool = False
