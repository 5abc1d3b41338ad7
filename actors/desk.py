"""The hub's side of the worker protocol: the one chain that every operation passes."""

from collections.abc import Mapping

import trio

from actors import bodies
from actors.worker import Release
from actors.writer import Writer
from store import credentials
from store.database import Reader
from store.errors import Code, HubError
from store.jsontext import JsonObject
from store.outcomes import Answered, Lost, Outcome, Question, Refused
from store.providers import pinned
from store.tasks import leases, settlement
from store.tasks.leases import Order
from store.tasks.settlement import Result
from store.vault import Vault

_REPORT_RETRY_SECONDS = 1


class HubDesk:
    def __init__(self, writer: Writer, db: Reader, vault: Vault) -> None:
        self._writer = writer
        self._db = db
        self._vault = vault

    async def release(self, order: Order) -> Release:
        credential_id = pinned.provider(self._db, order.revision_id).credential_id
        secret = credential_id and credentials.secret(self._db, self._vault, credential_id)
        return Release(await bodies.read(self._db.folder, order.arguments), secret)

    async def intent(self, order: Order) -> None:
        await self._writer.submit(leases.intend, order.fence)

    async def ask(self, order: Order, question: Question) -> Mapping[str, JsonObject]:
        return {key: {"action": "decline"} for key in question.requests}

    async def report(self, order: Order, outcome: Outcome) -> None:
        """An outcome exists nowhere else, so it is offered again until the disk takes it."""
        while True:
            try:
                await self._writer.submit(settlement.report, order.fence, await self._storable(outcome))
                return
            except HubError as error:
                if error.code is not Code.STORE_UNAVAILABLE:
                    raise
            await trio.sleep(_REPORT_RETRY_SECONDS)

    async def _storable(self, outcome: Outcome) -> Result | Refused | Lost:
        if not isinstance(outcome, Answered):
            return outcome
        return Result(await bodies.prepare(self._db.folder, outcome.result), outcome.sanitized)
