"""A profile: what the host's operator wrote down about how to reach a provider."""

from attrs import frozen


@frozen
class Profile:
    name: str
    digest: str
    url: str | None = None
    command: tuple[str, ...] = ()
    timeout: float = 1800
    scopes: tuple[str, ...] = ()
    shared: bool = False
