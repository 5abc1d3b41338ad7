"""Skills, agents, commands and instructions."""

from collections.abc import Iterator, Mapping, Sequence

from hub.client import Subject
from store.jsontext import Json, JsonObject

_PER_FETCH = 500


class Registry(Subject):
    def import_files(self, harness: str, files: Sequence[JsonObject], version: str | None = None) -> Json:
        """Each file is {path, base64, sha256, executable}. They become one change set."""
        return self.client.post("/v1/harness/import", harness=harness, files=files, harnessVersion=version)

    def install_line(self, manifest: JsonObject, **parts: Json) -> Json:
        """`parts` are its hooks' `handlers` by path, and the `harness` and `files` of its primitives."""
        return self.client.post("/v1/product-lines", manifest=manifest, **parts)

    def search(self, text: str = "", kind: str | None = None) -> Json:
        return self.client.get("/v1/harness/assets", q=text or None, kind=kind)

    def show(self, asset_id: str) -> Json:
        return self.client.get("/v1/assets/{}", asset_id)

    def diff(
        self, asset_id: str, base: int | None = None, to: int | None = None, path: str | None = None
    ) -> Json:
        return self.client.get("/v1/assets/{}/diff", asset_id, base=base, to=to, path=path)

    def switch(self, asset_id: str, *, running: bool) -> Json:
        return self.client.post("/v1/assets/{}/{}", asset_id, "activate" if running else "disable")

    def export(self, asset_id: str, target: str, revision: int | None = None) -> Json:
        return self.client.get("/v1/assets/{}/harness-export", asset_id, target=target, revision=revision)

    def fetch(self, revisions: Mapping[str, int], targets: Sequence[str]) -> Iterator[JsonObject]:
        """These approved revisions, by asset id, as they are stored."""
        wanted = [{"id": asset_id, "revision": number} for asset_id, number in revisions.items()]
        while wanted:
            got = self.client.post("/v1/harness/fetch", assets=wanted[:_PER_FETCH], targets=targets)
            yield from got["revisions"]
            del wanted[: len(got["revisions"])]

    def permissions(self) -> Json:
        """The caller's tools under `allow`, `ask` and `deny`."""
        return self.client.get("/v1/harness/permissions")

    def deliveries(self, asset_id: str) -> Json:
        return self.client.get("/v1/assets/{}/deliveries", asset_id)
