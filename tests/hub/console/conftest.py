import pytest

from tests.hub.governance import passwords


@pytest.fixture(autouse=True)
def _cheap_passwords(monkeypatch):
    passwords.make_cheap(monkeypatch)
