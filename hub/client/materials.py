"""Originals, artifacts, claims and snapshots."""

import base64
from collections.abc import Sequence

from hub.client import Subject
from hub.client.transport import Progress
from store.jsontext import Json, sha256


class Materials(Subject):
    def max_upload_bytes(self) -> int:
        return int(self.client.get("/v1/originals/limits")["maxBytes"])

    def upload(
        self,
        name: str,
        content: bytes,
        *,
        media_type: str | None = None,
        private: bool = False,
        progress: Progress | None = None,
    ) -> Json:
        """Make `content` the current revision of the source `name`."""
        fields = {"name": name, "mediaType": media_type, "private": private, "sha256": sha256(content)}
        return self.client.upload("/v1/originals", content=content, progress=progress, **fields)

    def propose(self, original_id: str) -> Json:
        return self.client.post("/v1/originals/{}/propose", original_id)

    def list(self, **filters: Json) -> Json:
        """One page. The filters are `kind`, `source`, `task`, `limit` and `cursor`."""
        return self.client.get("/v1/materials", **filters)

    def search(self, query: str, **filters: Json) -> Json:
        return self.client.get("/v1/materials/search", query=query, **filters)

    def show(self, material_id: str, sha256: str | None = None) -> Json:
        return self.client.get("/v1/materials/{}", material_id, sha256=sha256)

    def download(
        self, material_id: str, sha256: str | None = None, progress: Progress | None = None
    ) -> bytes:
        return self.client.download("/v1/materials/{}/content", material_id, sha256=sha256, progress=progress)

    def claim(self, statement: str, origin: str, cites: Sequence[str], *, share: bool = False) -> Json:
        return self.client.post("/v1/claims", statement=statement, origin=origin, cites=cites, share=share)

    def snapshot(self, name: str, items: Sequence[str], *, private: bool = False) -> Json:
        return self.client.post("/v1/snapshots", name=name, items=items, private=private)

    def artifact(self, name: str, content: bytes, sources: Sequence[str], **recipe: Json) -> Json:
        """The recipe is `method`, `methodVersion` and `contractVersion`."""
        encoded = base64.b64encode(content).decode()
        return self.client.post("/v1/artifacts", name=name, base64=encoded, sources=sources, **recipe)
