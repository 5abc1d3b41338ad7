"""Figures about the store that are quick to read, however large it is."""

import shutil

from store.database import Reader
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.people import FIRST_TENANT
from store.identity.roles import Action


def require_reader(caller: Caller) -> None:
    """They count every tenant, so they are for the first one's root administrators and their agent tokens."""
    root = caller.administered_root
    if root is None or root.tenant != FIRST_TENANT or not caller.may(Action.READ, root.id):
        raise HubError(Code.FORBIDDEN_ACTION, "Metrics take a token of an administrator of the root scope.")


def read(db: Reader) -> list[tuple[str, str, int]]:
    """The name, meaning and value of each."""
    in_phase = "SELECT count(*) FROM tasks WHERE phase = ? AND phase <> 'delivered'"
    database = db.folder.database
    return [
        ("tasks_queued", "Tasks that wait for a worker.", db.value("SELECT total(queued) FROM backlogs")),
        ("tasks_running", "Tasks that a worker holds.", db.value(in_phase, "running")),
        ("tasks_unknown", "Writes that nobody has reconciled.", db.value(in_phase, "unknown")),
        ("database_bytes", "Size of the database file.", database.stat().st_size),
        (
            "wal_bytes",
            "Size of its write-ahead log.",
            database.with_name(f"{database.name}-wal").stat().st_size,
        ),
        ("disk_free_bytes", "Room left for the data folder.", shutil.disk_usage(database).free),
    ]
