"""Addresses in the console that replies hand to people."""

from store.errors import HubError

ROOT = "/console"


def with_confirmation(hub_url: str, refusal: HubError) -> HubError:
    """A refusal that opened a request for confirmation says where. A model sees only the message."""
    if "confirmationId" not in refusal.details:
        return refusal
    link = f"{hub_url}{ROOT}/confirmations/{refusal.details['confirmationId']}"
    return HubError(refusal.code, f"{refusal.message} Link: {link}", **refusal.details, link=link)


def invitation(hub_url: str, secret: str) -> str:
    """A browser never sends the fragment, so the secret stays out of a proxy's log."""
    return f"{hub_url}{ROOT}/invitation#{secret}"
