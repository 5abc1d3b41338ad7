"""Upstream servers."""

from hub.client import Code, HubError, Subject
from store.errors import not_found
from store.jsontext import Json, JsonObject


class Providers(Subject):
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

    def list(self) -> Json:
        return self.client.get("/v1/providers")

    def find(self, name_or_id: str) -> Json:
        match [
            each for each in self.list() if name_or_id.lower() in (each["name"].lower(), each["id"].lower())
        ]:
            case [provider]:
                return provider
            case []:
                raise not_found(f"provider {name_or_id!r}")
        raise HubError(
            Code.INVALID_PAYLOAD, f"Several scopes have a provider {name_or_id!r}. Name the scope."
        )

    def activate(self, name_or_id: str) -> Json:
        return self.client.post("/v1/assets/{}/activate", self.find(name_or_id)["id"])

    def disable(self, name_or_id: str) -> Json:
        return self.client.post("/v1/assets/{}/disable", self.find(name_or_id)["id"])
