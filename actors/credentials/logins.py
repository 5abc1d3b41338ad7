"""Device logins under way: a person signs in at the authorization server while the hub asks for the result."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias, TypedDict

import structlog
import trio
from attrs import Factory, define, field

from actors.credentials.oauth import AuthorizationServer, DeviceCode
from actors.writer import Clock
from store.credentials.tokens import Token
from store.errors import Code, HubError, not_found
from store.ids import SECOND, Timestamp, new_id, rfc3339
from store.profiles import Profile

MAX_PER_PERSON = 8
LONGEST_SECONDS = 1800
_SHORTEST_PAUSE = 0.2
_SLOW_DOWN_SECONDS = 5

Keep: TypeAlias = Callable[[str], Awaitable[object]]

log = structlog.get_logger()


class LoginView(TypedDict):
    """A device login at an upstream's authorization server."""

    loginId: str
    status: Literal["pending", "complete"]
    userCode: str
    verificationUri: str
    expiresAt: Timestamp


@define
class Login:
    id: str
    owner_id: str
    profile_digest: str
    code: DeviceCode
    expires_at: int
    ended: trio.Event = Factory(trio.Event)
    life: trio.CancelScope = Factory(trio.CancelScope)
    error: HubError | None = None
    secret: str | None = field(default=None, repr=False)  # held for a registration

    def view(self) -> LoginView:
        if self.error:
            raise self.error.with_details()
        return {
            "loginId": self.id,
            "status": "complete" if self.ended.is_set() else "pending",
            "userCode": self.code.user_code,
            "verificationUri": self.code.verification_uri_complete or self.code.verification_uri,
            "expiresAt": rfc3339(self.expires_at),
        }


class Logins:
    """They are in memory only: until one is stored, a restart costs its owner no more than starting again."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._logins: dict[str, Login] = {}
        self._nursery: trio.Nursery

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as self._nursery:
            task_status.started()
            await trio.sleep_forever()

    async def start(self, owner_id: str, profile: Profile, keep: Keep | None) -> Login:
        """`keep` stores the result. Without it, the result waits here to be redeemed."""
        server = await AuthorizationServer.of(profile, self._clock)
        code = await server.device_code()
        own = [login for login in self._logins.values() if login.owner_id == owner_id]
        for oldest in own[: 1 - MAX_PER_PERSON]:
            oldest.life.cancel()
        now, seconds = self._clock(), min(code.expires_in, LONGEST_SECONDS)
        login = Login(new_id("lgn", now), owner_id, profile.digest, code, now + seconds * SECOND)
        login.life.deadline = trio.current_time() + seconds
        self._logins[login.id] = login
        self._nursery.start_soon(self._own, login, server, keep)
        return login

    def find(self, owner_id: str, login_id: str) -> Login:
        login = self._logins.get(login_id)
        if login is None or login.owner_id != owner_id:
            raise not_found("such login")
        return login

    @contextmanager
    def redeeming(self, owner_id: str, login_id: str, profile: Profile) -> Iterator[str]:
        """A login is stored once, since two copies would spend each other's refresh token."""
        login = self.find(owner_id, login_id)
        if login.secret is None or login.profile_digest != profile.digest:
            message = "That login is unfinished, already used, or for another profile. Sign in again."
            raise HubError(Code.SOURCE_LOGIN_EXPIRED, message)
        secret, login.secret = login.secret, None
        try:
            yield secret
        except HubError:
            login.secret = secret
            raise

    async def _own(self, login: Login, server: AuthorizationServer, keep: Keep | None) -> None:
        with login.life:
            try:
                secret = (await _poll(server, login.code)).to_secret()
                if keep:
                    await keep(secret)
                else:
                    login.secret = secret
            except HubError as error:
                login.error = error
            except Exception:
                log.exception("login failed")
                login.error = HubError(Code.INTERNAL_ERROR, "The login failed. The hub's log has the cause.")
            login.ended.set()
            await trio.sleep_forever()
        del self._logins[login.id]
        login.error = HubError(
            Code.SOURCE_LOGIN_EXPIRED, "The login was not finished in time. Start it again."
        )
        login.ended.set()


async def _poll(server: AuthorizationServer, code: DeviceCode) -> Token:
    pause = max(code.interval, _SHORTEST_PAUSE)
    while True:
        await trio.sleep(pause)
        try:
            return await server.device_token(code)
        except HubError as error:
            answer = error.details.get("oauthError")
            if answer == "slow_down" or error.code is Code.SOURCE_UNREACHABLE:
                pause += _SLOW_DOWN_SECONDS
            elif answer != "authorization_pending":
                raise
