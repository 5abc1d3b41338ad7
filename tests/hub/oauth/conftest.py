import pytest

from tests.hub.governance import passwords
from tests.identity_provider import identity_provider


@pytest.fixture(autouse=True)
def _cheap_passwords(monkeypatch):
    passwords.make_cheap(monkeypatch)


@pytest.fixture(scope="package")
def issuer():
    with identity_provider() as url:
        yield url


@pytest.fixture
def sso(issuer):
    return {"oidc_issuer": issuer, "oidc_client_id": "hub", "oidc_client_secret": "a secret"}
