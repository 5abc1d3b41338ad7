"""Terminals that wait for a person to sign them in from a browser. A restart costs them only a new code."""

import secrets

import trio
from attrs import Factory, define, field

from actors.writer import Clock
from store.errors import Code, HubError
from store.ids import MINUTE

LIFE = 10 * MINUTE
MAX_WAITING = 1000
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # no word can be spelt with them


@define
class DeviceLogin:
    user_code: str
    secret: str = field(repr=False)
    address: str
    fresh: bool  # the identity provider must ask for the person's credentials again
    started_at: int
    decided: trio.Event = Factory(trio.Event)
    allowed_by: str | None = None  # the id of the browser's session token

    @property
    def device_code(self) -> str:
        return f"{self.user_code}.{self.secret}"


class DeviceLogins:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._waiting: dict[str, DeviceLogin] = {}  # by the user code's letters

    def start(self, address: str, *, fresh: bool) -> DeviceLogin:
        self._waiting = {code: login for code, login in self._waiting.items() if self._is_live(login)}
        if len(self._waiting) >= MAX_WAITING:
            raise HubError(
                Code.RATE_LIMITED, "Too many people are signing in. Try again.", retryAfterMs=MINUTE
            )
        code = "".join(secrets.choice(_LETTERS) for _ in range(8))
        login = DeviceLogin(
            f"{code[:4]}-{code[4:]}", secrets.token_urlsafe(32), address, fresh, self._clock()
        )
        self._waiting[code] = login
        return login

    def undecided(self, user_code: str) -> DeviceLogin:
        login = self._find(user_code)
        if login is None or login.decided.is_set():
            raise HubError(
                Code.TARGET_NOT_FOUND, "That code is wrong, used or expired. Run `hub login` again."
            )
        return login

    async def outcome(self, device_code: str, seconds: float) -> str | None:
        """The session that allowed the login, given out once; or None while nobody has decided."""
        with trio.move_on_after(seconds):
            await self._owned(device_code).decided.wait()
        login = self._owned(device_code)
        if not login.decided.is_set():
            return None
        del self._waiting[_letters(login.user_code)]
        if login.allowed_by is None:
            raise HubError(Code.FORBIDDEN_ACTION, "The sign-in was declined in the browser.")
        return login.allowed_by

    def _owned(self, device_code: str) -> DeviceLogin:
        login = self._find(device_code.partition(".")[0])
        if login is None or not secrets.compare_digest(login.device_code.encode(), device_code.encode()):
            raise HubError(Code.UNAUTHENTICATED, "The sign-in was not finished in time. Start it again.")
        return login

    def _find(self, user_code: str) -> DeviceLogin | None:
        login = self._waiting.get(_letters(user_code))
        return login if login and self._is_live(login) else None

    def _is_live(self, login: DeviceLogin) -> bool:
        return self._clock() < login.started_at + LIFE


def _letters(typed: str) -> str:
    return "".join(filter(str.isalpha, typed)).upper()
