"""Pages of events. `hub.client.sync` follows them live."""

from hub.client import Subject
from store.jsontext import Json


class Events(Subject):
    def of_task(self, task_id: str, after: int = 0, limit: int | None = None, wait_ms: int = 0) -> Json:
        return self.client.get("/v1/tasks/{}/events", task_id, after=after, limit=limit, waitMs=wait_ms)

    def notifications(self, cursor: int = 0, limit: int | None = None) -> Json:
        return self.client.get("/v1/notifications", cursor=cursor, limit=limit)

    def for_administrator(self, cursor: int = 0, limit: int | None = None) -> Json:
        return self.client.get("/v1/events", cursor=cursor, limit=limit)

    def content(self, seq: int) -> bytes:
        return self.client.download("/v1/events/{}/content", str(seq))
