"""The login that `hub login` keeps for later commands, in a file that only its user can read."""

from pathlib import Path

import msgspec
import platformdirs
from attrs import field, frozen

from store.errors import Code, HubError
from store.folder import write_durably


@frozen
class Login:
    url: str
    username: str
    token: str = field(repr=False)
    tenant: str | None = None
    expires_at: str | None = None  # None: it cannot be renewed any further
    by_browser: bool = False


def path() -> Path:
    return platformdirs.user_config_path("hub") / "login.json"


def load() -> Login | None:
    try:
        return msgspec.json.decode(path().read_bytes(), type=Login)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        raise HubError(Code.UNAUTHENTICATED, f"{path()} is damaged. Delete it and run `hub login`.") from None


def save(login: Login) -> None:
    path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_durably(path(), msgspec.json.encode(login))


def forget() -> None:
    path().unlink(missing_ok=True)
