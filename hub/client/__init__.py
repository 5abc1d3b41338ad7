"""A synchronous client for the hub's /v1 API.

    with Client("https://hub.example.com", token) as client:
        reply = Tools(client).call("time.get_current_time", {"timezone": "UTC"})

Replies are the `data` of the envelope, as plain JSON values with every digit kept. Refusals are `HubError`.

`Client` is the transport. The methods are grouped by subject, one module each, so a new subject is a new file:

    class Tasks(Subject):
        def show(self, task_id: str) -> Json:
            return self.client.get("/v1/tasks/{}", task_id)

        def cancel(self, task_id: str, reason: str | None = None) -> Json:
            return self.client.post("/v1/tasks/{}/cancel", task_id, reason=reason)

Positional arguments fill the path and are quoted. Keywords are the query or the body, and None is left out. The
client adds its scope, and an idempotency key to each POST. `upload`, `download` and `stream` carry what is not JSON.
The command line imports this package on every start, so its modules import nothing of the server, and not trio.
"""

from hub.client.transport import Client, Subject, new_key
from store.errors import Code, HubError

__all__ = ["Client", "Code", "HubError", "Subject", "new_key"]
