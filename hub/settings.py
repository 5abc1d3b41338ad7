"""The operator's settings: hub.toml in the data folder, and a HUB_* variable for each, which wins."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TypeAlias

import msgspec
from attrs import field, fields_dict, frozen
from msgspec import Meta

from store.addresses import is_private_url
from store.errors import Code, HubError
from store.events.retention import Retention
from store.ids import DAY, SECOND

Count: TypeAlias = Annotated[int, Meta(ge=1)]
Seconds: TypeAlias = Annotated[float, Meta(gt=0, le=30 * 86400)]

KIB = 1024
MIB = 1024 * KIB


@frozen
class Settings:
    bind: str = "127.0.0.1:8420"
    public_url: str | None = None
    tls_certificate: str | None = None
    tls_key: str | None = None
    proxies: Annotated[int, Meta(ge=0, le=8)] | None = None  # how many add to X-Forwarded-For
    require_idempotency_key: bool = False
    log_requests: bool = False

    password_login: bool = True
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = field(default=None, repr=False)
    oidc_scope: str = "openid profile"
    oidc_groups_claim: str = "groups"
    oidc_tenant: str = "default"
    oauth_client_hosts: str = ""  # with spaces between them
    oauth_days: Annotated[int, Meta(ge=1, le=3650)] = 30
    max_unused_oauth_clients: Count = 1000

    max_body_bytes: Count = 64 * KIB
    max_arguments_bytes: Count = 16 * MIB
    max_result_bytes: Count = 16 * MIB
    max_original_bytes: Count = 16 * MIB
    max_import_bytes: Count = 64 * MIB
    max_hook_memory_bytes: Annotated[int, Meta(ge=64 * MIB)] = 512 * MIB
    max_run_memory_bytes: Annotated[int, Meta(ge=64 * MIB)] = 8192 * MIB
    max_run_disk_bytes: Annotated[int, Meta(ge=MIB)] = 1024 * MIB
    max_import_files: Count = 10_000
    max_json_depth: Annotated[int, Meta(ge=8, le=200)] = 128
    max_queued_tasks: Count = 10_000
    max_running_tasks: Annotated[int, Meta(ge=4)] = 256
    max_running_runs: Count = 8
    max_provider_sessions: Count = 64
    max_streams: Count = 4
    max_connections: Annotated[int, Meta(ge=16)] = 8192
    max_active_requests: Annotated[int, Meta(ge=4)] = 512
    max_bytes_in_flight: Annotated[int, Meta(ge=MIB)] = 256 * MIB

    min_events: Count = 10_000
    max_events: Count = 100_000
    event_days: Count = 7

    connection_idle_seconds: Seconds = 75  # longer than clients and proxies wait, so that they close first
    body_seconds: Seconds = 300
    call_wait_seconds: Seconds = 50
    upstream_call_seconds: Seconds = 1800  # for a profile with no `timeout`
    late_answer_seconds: Seconds = 300
    provider_idle_seconds: Seconds = 600
    input_seconds: Seconds = 300
    lease_seconds: Seconds = 30
    worker_offline_seconds: Annotated[float, Meta(ge=45, le=86400)] = 90  # an idle one is heard every 30
    hook_seconds: Seconds = 5
    drift_check_seconds: Seconds = 30
    drain_seconds: Seconds = 30
    keep_alive_seconds: Seconds = 20

    def __attrs_post_init__(self) -> None:
        if (self.oidc_issuer is None) != (self.oidc_client_id is None):
            raise ValueError("oidc_issuer and oidc_client_id go together")
        if self.oidc_issuer and not is_private_url(self.oidc_issuer):
            raise ValueError("oidc_issuer must be an https:// address, or http:// on loopback")
        if not (self.password_login or self.oidc_issuer):
            raise ValueError("without password_login, nobody can sign in unless oidc_issuer is set")

    @property
    def trusted_proxies(self) -> int:
        """A public address that the hub does not serve with TLS itself is a proxy's."""
        if self.proxies is not None:
            return self.proxies
        return 1 if self.public_url and not self.tls_certificate else 0

    @property
    def retention(self) -> Retention:
        return Retention(self.min_events, self.max_events, self.event_days * DAY)

    @property
    def input_life(self) -> int:
        return round(self.input_seconds * SECOND)

    @property
    def lease_life(self) -> int:
        return round(self.lease_seconds * SECOND)

    @property
    def worker_silence(self) -> int:
        return round(self.worker_offline_seconds * SECOND)

    @property
    def max_call_bytes(self) -> int:
        """A call's arguments, and an ordinary body around them."""
        return self.max_arguments_bytes + self.max_body_bytes


def load(file: Path, environment: Mapping[str, str]) -> Settings:
    known = fields_dict(Settings)
    try:
        stated = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
        if unknown := sorted(stated.keys() - known):
            raise ValueError(f"{unknown[0]!r} is not a setting")
    except (ValueError, OSError) as error:
        raise HubError(Code.INVALID_PAYLOAD, f"{file} cannot be used: {error}.") from None
    stated |= {name: value for name in known if (value := environment.get(f"HUB_{name.upper()}"))}
    try:
        return msgspec.convert(stated, Settings, strict=False)
    except msgspec.ValidationError as error:
        message = f"A setting in {file.name} or a HUB_* variable is wrong: {str(error).replace('$.', '')}."
        raise HubError(Code.INVALID_PAYLOAD, message) from None
