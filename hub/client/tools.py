"""The catalog, and calling a tool."""

from hub.client import Subject
from store.jsontext import Json, JsonObject


class Tools(Subject):
    def list(self) -> Json:
        return self.client.get("/v1/tools")

    def call(
        self,
        name: str,
        arguments: JsonObject | None = None,
        *,
        key: str | None = None,
        wait_ms: int | None = None,
        confirmation: str | None = None,
    ) -> Json:
        """Call a tool and wait for its result. A repeat with the same `key` gets the first call's answer."""
        return self.client.post(
            "/v1/tools/{}/call",
            name,
            arguments=arguments,
            idempotencyKey=key,
            waitMs=wait_ms,
            confirmation=confirmation,
        )
