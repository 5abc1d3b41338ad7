"""Answering, mending, cancelling and reconciling a task."""

from hub.client import Subject
from store.jsontext import Json, JsonObject


class Steering(Subject):
    def cancel(self, task_id: str) -> Json:
        return self.client.post("/v1/tasks/{}/cancel", task_id)

    def respond(
        self,
        task_id: str,
        response: JsonObject | None = None,
        *,
        action: str = "accept",
        pending_input_id: str | None = None,
    ) -> Json:
        """Answer a pending input, by default the oldest open one. `action` may also be decline or cancel."""
        return self.client.post(
            "/v1/tasks/{}/input", task_id, response=response, action=action, pendingInputId=pending_input_id
        )

    def replace_input(self, task_id: str, given: JsonObject, *, confirmation: str | None = None) -> Json:
        return self.client.post("/v1/tasks/{}/input", task_id, input=given, confirmation=confirmation)

    def check(self, task_id: str) -> Json:
        """Settle an unknown write by the read-only check that its provider declares."""
        return self.client.post("/v1/tasks/{}/reconcile", task_id)

    def state(self, task_id: str, *, happened: bool, statement: str) -> Json:
        """Settle an unknown write by your word, which is recorded."""
        return self.client.post("/v1/tasks/{}/reconcile", task_id, happened=happened, statement=statement)
