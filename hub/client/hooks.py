"""Scripts that guard tool calls. Adding one and disabling one both wait for an approval."""

from collections.abc import Sequence

from hub.client.named import NamedAssets
from store.jsontext import Json, JsonObject


class Hooks(NamedAssets):
    kind = "hook"

    def add(
        self,
        name: str,
        event: str,
        language: str,
        source: str,
        *,
        tools: Sequence[str] = (),
        order: int | None = None,
    ) -> Json:
        return self.client.post(
            "/v1/hooks", name=name, event=event, language=language, source=source, tools=tools, order=order
        )

    def test(
        self, event: str, language: str, source: str, subject: JsonObject, binding: JsonObject | None = None
    ) -> Json:
        """The verdict of a handler on a sample subject."""
        return self.client.post(
            "/v1/hooks/test", event=event, language=language, source=source, subject=subject, binding=binding
        )
