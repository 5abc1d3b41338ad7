"""Assets of one kind that people know by name."""

from typing import ClassVar

from hub.client import Code, HubError, Subject
from store.errors import not_found
from store.jsontext import Json


class NamedAssets(Subject):
    kind: ClassVar[str]

    def list(self) -> Json:
        return self.client.get(f"/v1/{self.kind}s")

    def find(self, name_or_id: str) -> Json:
        wanted = name_or_id.lower()
        found = [each for each in self.list() if wanted in (each["name"].lower(), each["id"].lower())]
        if not found:
            raise not_found(f"{self.kind} {name_or_id!r}")
        if len(found) > 1:
            message = f"More than one {self.kind} is called {name_or_id!r}. Name the scope, or give its id."
            raise HubError(Code.INVALID_PAYLOAD, message)
        return found[0]

    def activate(self, name_or_id: str) -> Json:
        return self.client.post("/v1/assets/{}/activate", self.find(name_or_id)["id"])

    def disable(self, name_or_id: str) -> Json:
        return self.client.post("/v1/assets/{}/disable", self.find(name_or_id)["id"])
