import pytest

from tests.upstreams import TOOLS, tool

WRITE = {"readOnlyHint": False}


@pytest.fixture
async def up(hub, upstream):
    """The scripted server, approved as the provider `up`."""
    await hub.provider("up", upstream.http())
    return upstream


@pytest.fixture
def lab(upstream):
    """The profile of a test bed, whose tools mirror their arguments."""
    upstream.set_tools(
        [
            *TOOLS,
            tool("configure", WRITE, commands=["string", "array"]),
            tool("shell", WRITE, command="string", host="string", sudo="boolean"),
            tool("run_cases", WRITE, clients="array"),
        ]
    )
    return upstream.http()
