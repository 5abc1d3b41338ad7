"""Signing in and out, and tokens for agents."""

from hub.client import Subject
from store.jsontext import Json


class Sessions(Subject):
    def login(self, username: str, password: str, tenant: str | None = None) -> Json:
        """Sign in. From here on the client uses the new session's token."""
        reply = self.client.post("/v1/login", username=username, password=password, tenant=tenant, scope=None)
        self.client.token = reply["token"]
        return reply

    def logout(self) -> Json:
        return self.client.post("/v1/logout")

    def whoami(self) -> Json:
        return self.client.get("/v1/whoami")


class Tokens(Subject):
    def create(self, name: str, days: int | None = None) -> Json:
        return self.client.post("/v1/tokens", name=name, days=days)

    def list(self) -> Json:
        return self.client.get("/v1/tokens")

    def revoke(self, token_id: str) -> Json:
        return self.client.post("/v1/tokens/{}/revoke", token_id)
