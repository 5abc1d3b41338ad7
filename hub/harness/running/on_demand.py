"""The performer of runs, loaded for the first one. With its libraries it weighs 6 MB, and many hubs have no runs."""

from functools import cached_property

from attrs import frozen

from actors.runs.desk import RunDesk
from actors.tasks.worker import Attempt, Performer
from hub.settings import Settings
from store.folder import DataFolder
from store.outcomes import Outcome
from store.runs.orders import RunOrder


@frozen
class PerformerOnDemand:
    _desk: RunDesk
    _folder: DataFolder
    _settings: Settings
    _hub_url: str

    async def perform(self, order: RunOrder, attempt: Attempt) -> Outcome:
        return await self._performer.perform(order, attempt)

    @cached_property
    def _performer(self) -> Performer:
        from hub.harness.running import performer

        return performer.Performer(self._desk, self._folder, self._settings, self._hub_url)
