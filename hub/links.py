"""Addresses in the console that replies hand to people."""

ROOT = "/console"


def confirmation(hub_url: str, confirmation_id: str) -> str:
    return f"{hub_url}{ROOT}/confirmations/{confirmation_id}"


def invitation(hub_url: str, secret: str) -> str:
    """A browser never sends the fragment, so the secret stays out of a proxy's log."""
    return f"{hub_url}{ROOT}/invitation#{secret}"
