"""Reading and deciding approval requests."""

from hub.client import Subject
from store.jsontext import Json, JsonObject


class Approvals(Subject):
    def list(self, status: str | None = None) -> Json:
        return self.client.get("/v1/approvals", status=status)

    def show(self, approval_id: str) -> Json:
        return self.client.get("/v1/approvals/{}", approval_id)

    def decide(self, shown: JsonObject, *, approve: bool, reason: str | None = None) -> Json:
        """Decide exactly what `show` gave. If that has changed since, the hub refuses."""
        binding = binding_of(shown)
        return self.client.post(
            "/v1/approvals/{}/decision", shown["approvalId"], approve=approve, binding=binding, reason=reason
        )


def binding_of(shown: JsonObject) -> JsonObject:
    return {key: shown[key] for key in ("inputRevisionId", "targetIdentity", "actionDigest")}
