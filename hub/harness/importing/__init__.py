"""From a folder or an upload to items. `scan` starts it on a client, and `recognise.receive` on the server."""
