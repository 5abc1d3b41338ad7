"""Signing this terminal in from a browser."""

import os
import sys
import webbrowser

from hub.cli import output, progress
from hub.client.sessions import Sessions
from store.jsontext import JsonObject

_WAIT_MS = 20_000


def sign_in(sessions: Sessions, *, fresh: bool = False) -> JsonObject:
    started = sessions.start_in_browser(fresh=fresh)
    link = started["verificationUriComplete"]
    if link.startswith(("https://", "http://")) and _has_screen() and webbrowser.open(link):
        output.note(f"Sign in at {link}, and check that the page shows the code {started['userCode']}")
    else:
        output.note(
            f"On any device, open {started['verificationUri']} and enter the code {started['userCode']}"
        )
    with progress.working("Waiting for you to sign in"):
        while (reply := sessions.finish_in_browser(started["deviceCode"], _WAIT_MS))["status"] == "pending":
            pass
    return dict(reply)


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
