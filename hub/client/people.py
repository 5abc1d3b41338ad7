"""People, roles, scopes, scope policy and the audit."""

from collections.abc import Iterator

from hub.client import Subject
from store.jsontext import Json, JsonObject


class People(Subject):
    def list(self) -> Json:
        return self.client.get("/v1/users")

    def invite(self, username: str, role: str) -> Json:
        return self.client.post("/v1/users", username=username, role=role)

    def suspend(self, username: str) -> Json:
        return self.client.post("/v1/users/{}/suspend", username)

    def resume(self, username: str) -> Json:
        return self.client.post("/v1/users/{}/resume", username)

    def grant(self, username: str, role: str) -> Json:
        return self.client.post("/v1/roles/grant", username=username, role=role)

    def revoke(self, username: str) -> Json:
        return self.client.post("/v1/roles/revoke", username=username)


class Scopes(Subject):
    def list(self) -> Json:
        return self.client.get("/v1/scopes")

    def create(self, name: str, administrator: str | None = None) -> Json:
        return self.client.post("/v1/scopes", name=name, administrator=administrator)

    def policy(self) -> Json:
        return self.client.get("/v1/policy")

    def change_policy(self, change: JsonObject) -> Json:
        return self.client.post("/v1/policy", policy=change)


class Audit(Subject):
    def entries(self, **filters: Json) -> Iterator[JsonObject]:
        """Every matching entry, oldest first, fetched a page at a time."""
        page = {"after": 0, "hasMore": True}
        while page["hasMore"]:
            page = reply = self.client.get("/v1/audit", after=page["after"], limit=1000, **filters)
            yield from reply["items"]

    def open(self, task_id: str, reason: str | None = None) -> Json:
        return self.client.post("/v1/audit/calls/{}/open", task_id, reason=reason)
