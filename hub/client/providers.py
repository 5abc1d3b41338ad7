"""Upstream servers."""

from hub.client.named import NamedAssets
from store.jsontext import Json, JsonObject


class Providers(NamedAssets):
    kind = "provider"

    def add(
        self,
        name: str,
        profile: str,
        *,
        credential: str | None = None,
        login: str | None = None,
        declaration: JsonObject | None = None,
    ) -> Json:
        """Propose a server with the tools that it has now. It serves once the proposal is approved."""
        return self.client.post(
            "/v1/providers",
            name=name,
            profile=profile,
            credential=credential,
            login=login,
            declaration=declaration,
        )

    def refresh(self, name_or_id: str, *, credential: str | None = None, login: str | None = None) -> Json:
        """Propose it again as it is now, under its approved declaration."""
        return self.client.post("/v1/providers/{}/refresh", name_or_id, credential=credential, login=login)

    def show(self, name_or_id: str) -> Json:
        return self.client.get("/v1/providers/{}", name_or_id)
