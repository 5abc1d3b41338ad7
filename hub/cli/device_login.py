"""Leading a person through a sign-in at an upstream's authorization server."""

from hub.cli import output, progress
from hub.client.credentials import Credentials
from store.jsontext import JsonObject

_WAIT_MS = 20_000


def finish(credentials: Credentials, login: JsonObject) -> JsonObject:
    output.note(f"Open {login['verificationUri']} and enter the code {login['userCode']}")
    with progress.working("Waiting for you to sign in"):
        while login["status"] == "pending":
            login = credentials.login(login["loginId"], _WAIT_MS)
    return login
