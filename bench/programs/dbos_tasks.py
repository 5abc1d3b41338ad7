"""DBOS on SQLite, tuned: `python dbos_tasks.py DATABASE TASKS` prints the no-op workflows completed a second."""

import sqlite3
import sys
import threading
import time
from contextlib import closing

from dbos import DBOS  # type: ignore[import-not-found]

database, count = sys.argv[1], int(sys.argv[2])
with closing(sqlite3.connect(database)) as connection:
    connection.execute("PRAGMA journal_mode = WAL")

DBOS(config={"name": "bench", "system_database_url": f"sqlite:///{database}", "log_level": "ERROR"})
ran = threading.Semaphore(0)


@DBOS.workflow()  # type: ignore[untyped-decorator]
def nothing() -> None:
    ran.release()


def complete(tasks: int) -> float:
    """The clock stops as the last one runs, so that reading the results back costs DBOS nothing."""
    started = time.perf_counter()
    handles = [queue.enqueue(nothing) for _ in range(tasks)]
    for _ in handles:
        ran.acquire()
    seconds = time.perf_counter() - started
    for handle in handles:
        handle.get_result()
    return tasks / seconds


DBOS.launch()
queue = DBOS.register_queue("work", polling_interval_sec=0.01)
complete(20)
print(complete(count))
DBOS.destroy()
