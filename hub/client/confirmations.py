"""Calls that wait for their person's confirmation."""

from hub.client import Subject
from store import jsontext
from store.jsontext import Json, JsonObject


class Confirmations(Subject):
    def list(self) -> Json:
        return self.client.get("/v1/confirmations")

    def show(self, confirmation_id: str) -> Json:
        """The request, with the whole of its `arguments`."""
        request = self.client.get("/v1/confirmations/{}", confirmation_id)
        arguments = self.client.download("/v1/confirmations/{}/arguments", confirmation_id)
        return request | {"arguments": jsontext.decode(arguments, jsontext.KEPT_DEPTH)}

    def confirm(self, shown: JsonObject) -> Json:
        return self.client.post(
            "/v1/confirmations/{}/confirm", shown["confirmationId"], argsDigest=shown["argsDigest"]
        )

    def decline(self, confirmation_id: str) -> Json:
        return self.client.post("/v1/confirmations/{}/decline", confirmation_id)
