"""What a worker can truthfully say about a request to an upstream."""

from typing import TypeAlias

from attrs import frozen

from store.errors import HubError
from store.jsontext import JsonObject


@frozen
class Answered:
    """The upstream gave a result, perhaps one with `isError`."""

    result: bytes  # the JSON object, as the upstream wrote it
    sanitized: bool = False


@frozen
class Refused:
    """The request was never sent, or was turned away in a manner that proves it did not run."""

    error: HubError


@frozen
class Lost:
    """The request may have run, and no usable answer came."""

    error: HubError


Outcome: TypeAlias = Answered | Refused | Lost


@frozen
class Question:
    """The upstream wants input from the caller before it goes on."""

    requests: dict[str, JsonObject]  # the params of each `elicitation/create`, by the key to answer under
