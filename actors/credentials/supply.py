"""Gives each call the secret that it goes out with, and renews tokens, each once however many calls wait."""

from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import partial

import structlog
import trio
from attrs import Factory, define, frozen

from actors.credentials.oauth import AuthorizationServer
from actors.writer import Clock, Writer
from store.credentials import keeping, signing, slots
from store.credentials.rule import CredentialRule, Mode
from store.credentials.slots import Slot, Stored
from store.credentials.tokens import Token
from store.database import Aborted, Reader
from store.errors import Code, HubError
from store.identity import callers, scopes
from store.profiles import Profile, Profiles
from store.providers.pinned import Provider
from store.vault import Vault

_STORE_RETRY_SECONDS = 1

log = structlog.get_logger()


@frozen
class Need:
    """One caller's need for a credential, for an approved provider or one that is being proposed."""

    scope_id: str
    name: str
    profile: Profile
    rule: CredentialRule
    credential_id: str
    caller_id: str

    @property
    def slot(self) -> Slot:
        return slots.slot_of(self.credential_id, self.rule, self.caller_id)


@define
class _Renewal:
    done: trio.Event = Factory(trio.Event)
    error: HubError | None = None
    token: Token | None = None


class Credentials:
    def __init__(
        self, writer: Writer, db: Reader, vault: Vault, profiles: Profiles, clock: Clock, issuer: str
    ) -> None:
        self._writer = writer
        self._db = db
        self._vault = vault
        self._profiles = profiles
        self._clock = clock
        self._issuer = issuer
        # Each with what it was made from, so that a rotation ends its use at once.
        self._tokens: dict[Slot, tuple[Hashable, Token]] = {}
        self._renewals: dict[Hashable, _Renewal] = {}
        self._rejected: dict[Slot, Stored | None] = {}  # the login whose access token was turned away
        self._nursery: trio.Nursery

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        await self._writer.submit(signing.ensure_key, self._vault)
        async with trio.open_nursery() as self._nursery:
            task_status.started()
            await trio.sleep_forever()

    async def secret_for(self, provider: Provider, caller_id: str) -> str | None:
        if provider.credential_id is None:
            return None
        profile, rule = self._profiles.approved(provider.profile_digest), provider.declaration.credential
        return await self.secret(
            Need(provider.scope_id, provider.name, profile, rule, provider.credential_id, caller_id)
        )

    async def secret(self, need: Need) -> str:
        match need.rule.mode:
            case Mode.STATIC:
                return self._stored(need).secret
            case Mode.SIGNED:
                return self._signed(need)
            case Mode.OAUTH_CLIENT:
                return await self._client_token(need)
            case Mode.OAUTH_LOGIN:
                return await self._login_token(need)

    async def try_out(self, need: Need, given: str) -> str:
        """What to send for a secret that is not stored yet."""
        if need.rule.mode is Mode.OAUTH_CLIENT:
            return (await self._trade(need, given)).value
        return Token.from_secret(given).value if need.rule.mode is Mode.OAUTH_LOGIN else given

    def rejected(self, provider: Provider, caller_id: str) -> None:
        """The upstream turned an access token away before its time, so the next call gets a new one."""
        rule = provider.declaration.credential
        slot = slots.slot_of(provider.credential_id or "", rule, caller_id)
        if rule.mode is Mode.OAUTH_CLIENT:
            self._tokens.pop(slot, None)
        elif rule.mode is Mode.OAUTH_LOGIN:
            with suppress(HubError):
                self._rejected[slot] = slots.read(self._db, self._vault, slot)

    def _stored(self, need: Need) -> Stored:
        stored = slots.read(self._db, self._vault, need.slot)
        if stored is None or stored.lapsed:
            raise self._missing(need)
        return stored

    def _missing(self, need: Need) -> HubError:
        link = f"{self._issuer}/console/connect/{scopes.get(self._db, need.scope_id).name}/{need.name}"
        return keeping.missing(need.name, need.rule, link)

    def _cached(self, slot: Slot, source: Hashable) -> Token | None:
        made_from, token = self._tokens.get(slot, (None, None))
        return token if token and made_from == source and token.is_fresh(self._clock()) else None

    def _signed(self, need: Need) -> str:
        key = signing.current_key(self._db, self._vault)
        slot, source = Slot(need.credential_id, need.caller_id), (key.kid, need.profile.digest)
        if not (token := self._cached(slot, source)):
            scope = scopes.get(self._db, need.scope_id)
            claims = {
                "iss": self._issuer,
                "aud": need.profile.url or f"hub-profile:{need.profile.name}",
                "sub": need.caller_id,
                "preferred_username": callers.name_of(self._db, need.caller_id),
                "hub_tenant": scope.tenant,
                "hub_scope": scope.name,
                "hub_provider": need.name,
            }
            token = signing.sign(key, claims, self._clock())
            self._tokens[slot] = source, token
        return token.value

    async def _client_token(self, need: Need) -> str:
        stored = self._stored(need)
        source = (stored.sealed, need.profile.digest)

        async def fetch() -> Token:
            token = await self._trade(need, stored.secret)
            self._tokens[need.slot] = source, token
            return token

        return (self._cached(need.slot, source) or await self._renewed(need, source, fetch)).value

    async def _trade(self, need: Need, client_secret: str) -> Token:
        server = await AuthorizationServer.of(need.profile, self._clock)
        return await server.client_token(client_secret)

    async def _login_token(self, need: Need) -> str:
        stored = self._stored(need)
        token = Token.from_secret(stored.secret)
        fresh = token.is_fresh(self._clock())
        if token.refresh and (not fresh or self._rejected.get(need.slot) == stored):
            token = await self._renewed(
                need, stored.sealed, partial(self._refresh, need, stored, token.refresh)
            )
        elif not fresh:
            await self._writer.submit(slots.lapse, need.slot, stored)
            raise self._missing(need)
        return token.value

    async def _refresh(self, need: Need, stored: Stored, refresh_token: str) -> Token:
        """The new tokens reach a call only by way of the database.

        A crash before that commit leaves the old refresh token, and the next call tries it. A server that has
        spent it ends the login, whose only other token died with the process: the retry can lose nothing.
        """
        server = await AuthorizationServer.of(need.profile, self._clock)
        try:
            with trio.CancelScope(shield=True):  # a hub that is stopping still stores the answer
                token = await server.refresh(refresh_token)
        except HubError as error:
            if error.details.get("oauthError") != "invalid_grant":
                raise
            await self._writer.submit(slots.lapse, need.slot, stored)
        else:
            await self._store(need.slot, stored, token)
        return Token.from_secret(self._stored(need).secret)

    async def _store(self, slot: Slot, old: Stored, token: Token) -> None:
        """The token exists nowhere else, so it is offered again until the disk takes it."""
        while True:
            try:
                return await self._writer.submit(slots.renew, self._vault, slot, old, token.to_secret())
            except Aborted:
                await trio.sleep(_STORE_RETRY_SECONDS)

    async def _renewed(self, need: Need, source: Hashable, fetch: Callable[[], Awaitable[Token]]) -> Token:
        """The renewal is this actor's task, so a caller who gives up does not interrupt it."""
        if (renewal := self._renewals.get(source)) is None:
            renewal = self._renewals[source] = _Renewal()
            self._nursery.start_soon(self._renew, need, source, fetch, renewal)
        await renewal.done.wait()
        if renewal.token:
            return renewal.token
        failed = HubError(
            Code.INTERNAL_ERROR, "The credential could not be renewed. The hub's log has the cause."
        )
        raise (renewal.error or failed).with_details()

    async def _renew(
        self, need: Need, source: Hashable, fetch: Callable[[], Awaitable[Token]], renewal: _Renewal
    ) -> None:
        try:
            renewal.token = await fetch()
        except HubError as error:
            renewal.error = error
        except Exception:
            log.exception("credential renewal failed", provider=need.name)
        finally:
            del self._renewals[source]
            renewal.done.set()
