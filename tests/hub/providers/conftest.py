import re

import pytest

from tests.authorization_server import authorization_server


@pytest.fixture
def authority():
    with authorization_server() as running:
        yield running


@pytest.fixture
def sent_by(capfd):
    """The token with which a call reaches the HTTP upstream `up`, read from that server's own stderr."""

    async def call(api):
        reply = await api.call("up.credential")
        assert reply["result"]["content"][0]["text"] == "credential: Bearer [redacted]"
        return re.findall(r"signed in with Bearer (\S+)", capfd.readouterr().err)[-1]

    return call
