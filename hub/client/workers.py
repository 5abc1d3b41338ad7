"""Workers on other machines."""

from hub.client import Subject
from store.jsontext import Json


class Workers(Subject):
    def add(self, name: str) -> Json:
        return self.client.post("/v1/workers", name=name)

    def list(self) -> Json:
        return self.client.get("/v1/workers")

    def revoke(self, name: str) -> Json:
        return self.client.post("/v1/workers/{}/revoke", name)
