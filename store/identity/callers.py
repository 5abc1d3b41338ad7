"""The identity behind a request, with everything that it may do."""

from collections.abc import Mapping

from attrs import frozen

from store.database import Reader, cached
from store.errors import Code, HubError
from store.identity import scopes
from store.identity.roles import ROLE_ACTIONS, TOKEN_ACTIONS, Action, Role, TokenKind
from store.identity.scopes import EVERYONE, Scope
from store.jsontext import sha256
from store.runs import records as runs
from store.runs.records import Run

AUTHORITY_TABLES = ("tokens", "principals", "grants")


@frozen
class Grant:
    scope: Scope
    role: Role
    actions: frozenset[Action]


@frozen(eq=False)
class Caller:
    id: str
    name: str
    tenant_id: str
    token_id: str
    token_kind: TokenKind
    expires_at: int | None
    grants: Mapping[str, Grant]  # by scope id
    run: Run | None = None  # the one that a run token is bound to

    def may(self, action: Action, scope_id: str) -> bool:
        grant = self.grants.get(scope_id)
        return grant is not None and action in grant.actions

    def reads(self, scope_id: str, reader_id: str) -> bool:
        return reader_id in (EVERYONE, self.id) and self.may(Action.READ, scope_id)

    def require(self, action: Action, scope_id: str | None = None) -> None:
        """Refuse unless the action is allowed in that scope; with no scope, unless this kind of token allows it."""
        if action not in TOKEN_ACTIONS[self.token_kind]:
            message = f"This {self.token_kind} token may not do that ({action}). It takes a signed-in person."
            raise HubError(Code.FORBIDDEN_ACTION, message, action=action)
        if scope_id is not None and not self.may(action, scope_id):
            message = f"Your role in this scope does not allow that ({action}). Ask an administrator."
            raise HubError(Code.FORBIDDEN_ACTION, message, action=action)

    def scopes(self, name: str | None, action: Action = Action.READ) -> list[Scope]:
        """The named scope, or else every scope in which the action is allowed."""
        self.require(action)
        if name is not None:
            return [self.scope(name, action)]
        return [grant.scope for grant in self.grants.values() if action in grant.actions]

    def scope(self, name: str | None, action: Action) -> Scope:
        """The scope to act in. Someone who has only one need not name it."""
        self.require(action)
        held = [grant.scope for grant in self.grants.values()]
        meant = [scope for scope in held if name is None or scope.name.lower() == name.lower()]
        names = ", ".join(scope.name for scope in held) or "none"
        if not meant:
            raise HubError(Code.FORBIDDEN_SCOPE, f"You have no role in that scope. Yours: {names}.")
        if len(meant) > 1:
            raise HubError(Code.INVALID_PAYLOAD, f"Say which scope you mean: {names}.")
        self.require(action, meant[0].id)
        return meant[0]

    @property
    def administered_root(self) -> Scope | None:
        """The root scope, if this person administers it. Their token may still be one that cannot manage."""
        administered = (grant.scope for grant in self.grants.values() if grant.role is Role.ADMINISTRATOR)
        return next((scope for scope in administered if scope.root), None)

    @property
    def manages_root(self) -> bool:
        return (root := self.administered_root) is not None and self.may(Action.MANAGE, root.id)

    def require_root(self) -> Scope:
        """Refuse unless the caller manages the tenant: its scopes, people and workers."""
        self.require(Action.MANAGE)
        if (root := self.administered_root) is None:
            raise HubError(Code.FORBIDDEN_ACTION, "Only an administrator of the root scope can do that.")
        return root


def authenticate(db: Reader, token: str, now: int) -> Caller:
    return current(db, _token_id(db, sha256(token.encode())), now)


def current(db: Reader, token_id: str, now: int) -> Caller:
    """The token's authority as it stands now."""
    caller = _load(db, token_id)
    if caller.expires_at is not None and caller.expires_at <= now:
        raise unauthenticated()
    return caller


def unauthenticated() -> HubError:
    return HubError(Code.UNAUTHENTICATED, "The token is missing, wrong, expired or revoked. Sign in again.")


@cached("grants", "principals")
def role_of(db: Reader, principal_id: str, scope_id: str) -> Role | None:
    """The role of a person who is not suspended."""
    role = db.value(
        "SELECT role FROM grants JOIN principals p ON p.id = principal_id "
        "WHERE principal_id = ? AND scope_id = ? AND suspended_at IS NULL",
        principal_id,
        scope_id,
    )
    return role and Role(role)


@cached("principals")
def name_of(db: Reader, principal_id: str) -> str:
    return str(db.value("SELECT name FROM principals WHERE id = ?", principal_id))


@cached("tokens")
def _token_id(db: Reader, token_sha256: str) -> str:
    token_id: str | None = db.value("SELECT id FROM tokens WHERE sha256 = ?", token_sha256)
    if token_id is None:
        raise unauthenticated()
    return token_id


@cached(*AUTHORITY_TABLES)
def _load(db: Reader, token_id: str) -> Caller:
    row = db.row(
        "SELECT p.id, p.name, tenant_id, t.kind, scope_id, expires_at "
        "FROM tokens t JOIN principals p ON p.id = principal_id "
        "WHERE t.id = ? AND revoked_at IS NULL AND suspended_at IS NULL",
        token_id,
    )
    if row is None:
        raise unauthenticated()
    kind = TokenKind(row["kind"])
    grants = {
        scope_id: Grant(scopes.get(db, scope_id), Role(role), ROLE_ACTIONS[role] & TOKEN_ACTIONS[kind])
        for scope_id, role in db.rows("SELECT scope_id, role FROM grants WHERE principal_id = ?", row["id"])
        if row["scope_id"] in (None, scope_id)
    }
    run = runs.of_token(db, token_id)
    return Caller(row["id"], row["name"], row["tenant_id"], token_id, kind, row["expires_at"], grants, run)
