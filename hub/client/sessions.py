"""Signing in and out, and tokens for agents."""

from hub.client import Subject
from store.jsontext import Json


class Sessions(Subject):
    def login(self, username: str, password: str, tenant: str | None = None) -> Json:
        """Sign in. From here on the client uses the new session's token."""
        return self._enter("/v1/login", username=username, password=password, tenant=tenant)

    def accept(self, invitation: str, password: str) -> Json:
        """Set a new person's password, and sign in as them."""
        return self._enter("/v1/invitations/accept", invitation=invitation, password=password)

    def renew(self) -> Json:
        """Swap the session's token for a new one."""
        return self._enter("/v1/renew")

    def change_password(self, password: str, new_password: str) -> Json:
        return self.client.post("/v1/password", password=password, newPassword=new_password)

    def logout(self) -> Json:
        return self.client.post("/v1/logout")

    def whoami(self) -> Json:
        return self.client.get("/v1/whoami")

    def _enter(self, path: str, **body: Json) -> Json:
        reply = self.client.post(path, scope=None, **body)
        self.client.token = reply["token"]
        return reply


class Tokens(Subject):
    def create(self, name: str, days: int | None = None) -> Json:
        return self.client.post("/v1/tokens", name=name, days=days)

    def list(self) -> Json:
        return self.client.get("/v1/tokens")

    def revoke(self, token_id: str) -> Json:
        return self.client.post("/v1/tokens/{}/revoke", token_id)
