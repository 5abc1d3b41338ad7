"""Handing work over, and following it."""

from collections.abc import Iterator

from hub.client import Subject
from store.jsontext import Json, JsonObject

ENDED = ("delivered", "failed", "cancelled", "unknown")  # the phases that nothing more happens in by itself

_MAX_PAGE = 100


class Tasks(Subject):
    def submit(
        self,
        title: str,
        tool: str,
        given: JsonObject | None = None,
        *,
        key: str | None = None,
        private: bool = False,
        confirmation: str | None = None,
    ) -> Json:
        return self.client.post(
            "/v1/tasks",
            title=title,
            tool=tool,
            input=given,
            idempotencyKey=key,
            private=private,
            confirmation=confirmation,
        )

    def newest(self, limit: int, *, phase: str | None = None, before: str | None = None) -> Iterator[Json]:
        """Up to `limit` tasks, newest first, fetched a page at a time."""
        while (size := min(limit, _MAX_PAGE)) > 0:
            page = self.client.get("/v1/tasks", phase=phase, before=before, limit=size)
            yield from page
            if len(page) < size:
                return
            limit, before = limit - size, page[-1]["taskId"]

    def show(self, task_id: str) -> Json:
        return self.client.get("/v1/tasks/{}", task_id)

    def result(self, task_id: str, wait_ms: int | None = None) -> Json:
        """The task, once it has ended or the wait is over. Its `result` is None unless a tool has answered."""
        return self.client.get("/v1/tasks/{}/result", task_id, waitMs=wait_ms)
