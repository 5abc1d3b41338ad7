"""Providers' credentials. They are set and removed, and never read back."""

from hub.client import Subject
from store.jsontext import Json


class Credentials(Subject):
    def list(self) -> Json:
        return self.client.get("/v1/credentials")

    def set(self, provider: str, credential: str) -> Json:
        """The caller's own if the provider's is personal, else the shared one."""
        return self.client.post("/v1/providers/{}/credential", provider, credential=credential)

    def remove(self, provider: str) -> Json:
        return self.client.post("/v1/providers/{}/credential/remove", provider)

    def log_in(self, provider: str) -> Json:
        """Start a device login. Once it is finished, it is the provider's credential."""
        return self.client.post("/v1/providers/{}/credential/login", provider)

    def log_in_to_profile(self, profile: str) -> Json:
        """Start a device login for `Providers.add` or `Providers.refresh` to use."""
        return self.client.post("/v1/credentials/logins", profile=profile)

    def login(self, login_id: str, wait_ms: int | None = None) -> Json:
        return self.client.get("/v1/credentials/logins/{}", login_id, waitMs=wait_ms)

    def rotate_key(self) -> Json:
        return self.client.post("/v1/signing-key/rotate")
