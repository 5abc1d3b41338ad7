"""What calls returned."""

from hub.client import Code, HubError, Subject
from hub.client.transport import Progress
from store import jsontext
from store.jsontext import Json


class Evidence(Subject):
    def show(self, evidence_id: str) -> Json:
        return self.client.get("/v1/evidence/{}", evidence_id)

    def content(self, evidence_id: str, sha256: str | None = None, progress: Progress | None = None) -> bytes:
        """The stored bytes. They match the hub's digest, and also `sha256` if you hold one from before."""
        content = self.client.download("/v1/evidence/{}/content", evidence_id, progress=progress)
        if sha256 not in (None, found := jsontext.sha256(content)):
            raise HubError(
                Code.SOURCE_HASH_MISMATCH, f"The SHA-256 of {evidence_id} is {found}, not {sha256}."
            )
        return content
