"""Signing in and out, and tokens for agents."""

from hub.client import Subject
from store.jsontext import Json


class Sessions(Subject):
    def login(self, username: str, password: str, tenant: str | None = None) -> Json:
        """Sign in. From here on the client uses the new session's token."""
        return self._enter("/v1/login", username=username, password=password, tenant=tenant)

    def ways_in(self) -> Json:
        return self.client.get("/v1/login", scope=None)

    def start_in_browser(self, *, fresh: bool = False) -> Json:
        """A code and a link with which a person signs this client in."""
        return self.client.post("/v1/login/device", scope=None, fresh=fresh)

    def finish_in_browser(self, device_code: str, wait_ms: int) -> Json:
        """Once the `status` is no longer `pending`, the client uses the new session's token."""
        return self._enter("/v1/login/device/token", deviceCode=device_code, waitMs=wait_ms)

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
        self.client.token = reply.get("token", self.client.token)
        return reply


class Tokens(Subject):
    def create(self, name: str, days: int | None = None) -> Json:
        return self.client.post("/v1/tokens", name=name, days=days)

    def list(self) -> Json:
        return self.client.get("/v1/tokens")

    def revoke(self, token_id: str) -> Json:
        return self.client.post("/v1/tokens/{}/revoke", token_id)
