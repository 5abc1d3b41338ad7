import pytest
from structlog.testing import capture_logs

from hub.cli.host import warn_if_unsandboxed


@pytest.mark.parametrize(("available", "warnings"), [(True, []), (False, ["warning"])])
def test_a_host_without_a_sandbox_is_warned(monkeypatch, available, warnings):
    monkeypatch.setattr("actors.sandbox.available", lambda: available)
    with capture_logs() as logged:
        warn_if_unsandboxed()
    assert [line["log_level"] for line in logged] == warnings
