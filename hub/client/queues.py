"""The work queues, and who owns a task."""

from hub.client import Subject
from store.jsontext import Json


class Queues(Subject):
    def summary(self) -> Json:
        return self.client.get("/v1/queues")

    def items(
        self, queue: str, group: str | None = None, after: str | None = None, limit: int | None = None
    ) -> Json:
        return self.client.get("/v1/queues/{}", queue, group=group, after=after, limit=limit)

    def dismiss_exceptions(self) -> Json:
        return self.client.post("/v1/queues/exceptions/dismiss")

    def assign(self, task_id: str, assignee: str | None, due_at: str | None = None) -> Json:
        """Both values are replaced, so None takes one away."""
        return self.client.post("/v1/tasks/{}/assignment", task_id, assignee=assignee, dueAt=due_at)
