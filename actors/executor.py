"""How a worker reaches a provider, whatever kind of provider it is."""

from collections.abc import Callable, Mapping
from typing import Protocol, TypeAlias

from attrs import field, frozen

from store.jsontext import JsonObject
from store.outcomes import Outcome, Question
from store.profiles import Profile

OnProgress: TypeAlias = Callable[[JsonObject], None]


@frozen
class Target:
    """One caller's way to one provider."""

    provider_id: str
    profile: Profile
    caller_id: str
    secret: str | None = field(default=None, repr=False)
    allow_plain_http: bool = False


class Exchange(Protocol):
    """One request and its answer."""

    async def send(self, method: str, params: JsonObject, on_progress: OnProgress | None = None) -> None:
        """Send the request. A failure to do so is told by `receive`."""

    async def receive(self) -> Outcome | Question:
        """Wait for what comes next. It never raises, and after a cancellation it can be awaited again."""

    async def answer(self, responses: Mapping[str, JsonObject]) -> None:
        """Give an elicitation result for each key of the last question; then `receive` again."""

    async def cancel(self) -> None:
        """Ask the upstream to stop. That proves nothing, and an answer may still come."""

    def close(self) -> None:
        """Give back whatever the exchange holds. Always call it, whether or not anything was sent."""


class Executor(Protocol):
    def ready(self, target: Target) -> bool:
        """Whether `open` would need neither a new process nor a handshake."""

    async def open(self, target: Target) -> Exchange:
        """Do all that can fail before a request is sent. A HubError from here means that nothing ran."""

    def retire(self, provider_id: str) -> None:
        """End the provider's processes and sessions once their exchanges are over."""
