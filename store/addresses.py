"""Which addresses a secret may be sent to."""

import ipaddress
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    """By its spelling alone: no name is resolved."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_private_url(address: str) -> bool:
    """Whether nobody between the hub and the server can read a request."""
    try:
        url = urlsplit(address)
    except ValueError:
        return False
    return url.scheme == "https" or is_loopback(url.hostname or "")
