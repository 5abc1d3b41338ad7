"""Where the hub listens, and the rule that tokens never cross a network in the clear."""

import ipaddress
import resource
import socket
import ssl
from urllib.parse import urlsplit

from hub.settings import Settings
from store.errors import Code, HubError

_BACKLOG = 2048
_STALLED_PEER_MS = 60_000


def bind(settings: Settings) -> socket.socket:
    try:
        address = urlsplit(f"//{settings.bind}")
        if not address.hostname or address.port is None:
            raise ValueError("it is not HOST:PORT")
        family, *_, resolved = socket.getaddrinfo(address.hostname, address.port, type=socket.SOCK_STREAM)[0]
        _require_protection(settings, ipaddress.ip_address(resolved[0]).is_loopback)
        listener = socket.create_server(resolved, family=family, backlog=_BACKLOG)
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            # A peer that vanished, or stopped reading, would hold its stream's slot for a quarter of an hour.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _STALLED_PEER_MS)
        return listener
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise HubError(Code.INVALID_PAYLOAD, f"Cannot listen on {settings.bind}: {cause}.") from None


def room_for_connections(settings: Settings) -> int:
    """As many as are wanted, but at most half of the descriptors: the rest are for upstreams and files."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * settings.max_connections
    possible = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
    if allowed != resource.RLIM_INFINITY and allowed < possible:
        resource.setrlimit(resource.RLIMIT_NOFILE, (possible, most))
    return possible // 2


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_certificate is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_certificate, settings.tls_key)
    except OSError as error:
        raise HubError(
            Code.INVALID_PAYLOAD, f"tls_certificate and tls_key cannot be used: {error}."
        ) from None
    return context


def url_of(settings: Settings, listener: socket.socket) -> str:
    if settings.public_url:
        return settings.public_url.rstrip("/")
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return (
        f"{'https' if settings.tls_certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    )


def _require_protection(settings: Settings, loopback: bool) -> None:
    if not (loopback or settings.tls_certificate or (settings.public_url or "").startswith("https://")):
        raise ValueError(
            "beyond loopback, set tls_certificate and tls_key, or an https public_url for a proxy"
        )
