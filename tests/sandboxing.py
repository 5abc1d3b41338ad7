"""The mark for tests that need bubblewrap: they skip without it, except in CI."""

import os

import pytest

from actors import sandbox

needs_sandbox = pytest.mark.skipif(
    os.environ.get("CI") != "true" and not sandbox.available(), reason="bubblewrap is not usable here"
)
