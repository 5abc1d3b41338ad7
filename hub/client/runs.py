"""Running skills."""

from collections.abc import Sequence

from hub.client import Subject
from store.jsontext import Json, JsonObject


class Runs(Subject):
    """The options are `title`, `input`, `tools`, `runner`, `worker`, `private` and `idempotencyKey`."""

    def start(self, skill: str, title: str | None = None, **options: Json) -> Json:
        return self.client.post("/v1/tasks", skill=skill, title=title or f"Run of {skill}", **options)

    def try_draft(self, harness: str, files: Sequence[JsonObject], **options: Json) -> Json:
        """The files are as in an import, and hold one skill."""
        return self.client.post("/v1/trials", harness=harness, files=files, **options)

    def known_compatible(self, asset_id: str) -> Json:
        return self.client.get("/v1/assets/{}/compatibility", asset_id)["knownCompatible"]
