"""Resources: providers, workers, operations and the charts of calls."""

from hub.console.pages import form, shown
from hub.operations import providers, workers

PAGES = [
    shown("/resources", "resources/overview.html"),
    shown("/resources/providers", "resources/providers.html"),
    shown("/resources/providers/<id>", "resources/provider.html"),
    shown("/resources/workers", "resources/workers.html"),
    shown("/resources/operations", "resources/operations.html"),
    form("add-provider", providers.register),
    form("refresh-provider", providers.refresh),
    form("add-worker", workers.add_worker, shows="shown_once.html"),
    form("revoke-worker", workers.revoke_worker),
]
