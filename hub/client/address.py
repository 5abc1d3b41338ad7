"""A hub's address, and the rule that nothing crosses a network in the clear."""

from http.client import HTTPConnection, HTTPSConnection
from ssl import SSLCertVerificationError
from urllib.parse import SplitResult, urlsplit

from store.addresses import is_loopback
from store.errors import Code, HubError

DEFAULT_URL = "http://127.0.0.1:8420"

_CONNECT_SECONDS = 10


def parse(url: str) -> SplitResult:
    """The parts of a usable address, spelled so that equal addresses compare equal."""
    try:
        parts = urlsplit(url.strip().rstrip("/"))
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f"it must look like {DEFAULT_URL} or https://hub.example.com")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("it must hold no user name, query or fragment")
        if not all("!" <= character <= "~" for character in parts.geturl()):
            raise ValueError("it must be ASCII, without spaces")
        if parts.scheme == "http" and not is_loopback(parts.hostname):
            raise ValueError("plain HTTP would expose your token, so beyond loopback it must be https://")
    except ValueError as error:
        raise HubError(Code.INVALID_PAYLOAD, f"The hub's address cannot be used: {error}.") from None
    return parts._replace(netloc=parts.netloc.lower())


def connection_to(address: SplitResult) -> HTTPConnection:
    kind = HTTPSConnection if address.scheme == "https" else HTTPConnection
    return kind(address.netloc, timeout=_CONNECT_SECONDS)


def cause_of(failure: BaseException) -> str:
    """Why a connection failed. Libraries wrap the system's error in others that say nothing."""
    if isinstance(failure, SSLCertVerificationError):
        return f"its certificate is refused: {failure.verify_message}; SSL_CERT_FILE names whom to trust"
    if said := getattr(failure, "strerror", None) or str(failure):
        return said
    wrapped = failure.__cause__ or failure.__context__
    return cause_of(wrapped) if wrapped else type(failure).__name__
