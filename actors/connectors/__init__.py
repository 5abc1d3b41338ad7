"""The built-in read-only connectors. To a worker and to the catalog, each is a provider like any other."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import trio

from actors.connectors.connector import Connector
from actors.connectors.folder import FolderConnector
from actors.connectors.web import WebConnector
from actors.executor import Exchange, OnProgress, Target
from actors.upstream import messages
from actors.upstream.providers import Providers
from store import jsontext
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.outcomes import Answered, Outcome, Refused
from store.profiles import WEBHOOK


class Connectors:
    """The executor for every profile: it serves a connector's itself, and leaves an MCP server's to `servers`."""

    def __init__(self, servers: Providers, *, hidden: Sequence[Path], max_result_bytes: int) -> None:
        self._servers = servers
        self._max_result_bytes = max_result_bytes
        self._makers: dict[str, Callable[[Target], Connector]] = {
            "folder": lambda target: FolderConnector(target.profile, hidden, max_result_bytes),
            "http-get": lambda target: WebConnector(target, max_result_bytes),
        }
        self._made: dict[tuple[str, str], Connector] = {}

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        await self._servers.run(task_status)

    def ready(self, target: Target) -> bool:
        return target.profile.transport in self._makers or self._servers.ready(target)

    async def open(self, target: Target) -> Exchange:
        if target.profile.transport == WEBHOOK:
            message = (
                f"Profile {target.profile.name!r} has a signing_key, so it is a webhook and no provider."
            )
            raise HubError(Code.INVALID_PROFILE, message)
        make = self._makers.get(target.profile.transport)
        if make is None:
            return await self._servers.open(target)
        key = target.provider_id, target.profile.digest
        if key not in self._made:
            self._made[key] = make(target)
        return _Reading(self._made[key], target, self._max_result_bytes)

    def retire(self, provider_id: str) -> None:
        self._made = {key: connector for key, connector in self._made.items() if key[0] != provider_id}
        self._servers.retire(provider_id)


class _Reading:
    """A connector changes nothing, so the work can wait for `receive`, and be dropped or repeated there."""

    def __init__(self, connector: Connector, target: Target, max_result_bytes: int) -> None:
        self._connector = connector
        self._target = target
        self._max_result_bytes = max_result_bytes
        self._request: tuple[str, JsonObject] | None = None

    async def send(self, method: str, params: JsonObject, on_progress: OnProgress | None = None) -> None:
        self._request = method, jsontext.decode(jsontext.encode(params))  # the arguments may be Raw

    async def receive(self) -> Outcome:
        try:
            answered = await self._serve()
        except HubError as error:
            return Refused(error)
        if len(answered.result) > self._max_result_bytes:
            return messages.too_large(self._target, self._max_result_bytes)
        return answered

    async def _serve(self) -> Answered:
        match self._request:
            case None:
                raise messages.cancelled()
            case "tools/list", _:
                await self._connector.check(self._target)
                return Answered(jsontext.encode({"tools": self._connector.tools}))
            case "tools/call", {"name": str(tool), "arguments": dict(arguments)}:
                return await self._connector.call(self._target, tool, arguments)
        raise HubError(Code.RUNTIME_FAILED, "A connector only lists and calls its tools.")

    async def answer(self, responses: Mapping[str, JsonObject]) -> None:
        """A connector asks nothing."""

    async def cancel(self) -> None:
        self._request = None

    def close(self) -> None:
        self._request = None
