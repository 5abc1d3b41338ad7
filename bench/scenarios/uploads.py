"""Eight originals of the largest size at once: how far the hub's memory rises, in, indexed, and out again."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from bench.servers.hub import Hub, start_hub
from bench.stage import BenchError, Stage
from bench.table import Column, Table
from hub.client import Client
from hub.client.materials import Materials

PARALLEL = 8
SIZE = 16 * 2**20
INDEXING_SECONDS = 600


def run(stage: Stage) -> Table:
    hub, ids = start_hub(stage), {}
    lines = "".join(
        f"Line {number}: the gateway 网关 answered in {number % 97} ms.\n" for number in range(SIZE // 40)
    )
    texts = [
        f"{number} {lines}".encode()[:SIZE].decode(errors="ignore").encode().ljust(SIZE)
        for number in range(PARALLEL)
    ]

    def upload(materials: Materials, number: int) -> None:
        ids[number] = materials.upload(f"{number}.log", texts[number])["id"]

    def download(materials: Materials, number: int) -> None:
        if materials.download(ids[number]) != texts[number]:
            raise BenchError("A download differs from its upload.")

    def await_index(materials: Materials, number: int) -> None:
        deadline = time.monotonic() + INDEXING_SECONDS
        while materials.show(ids[number])["search"] != "indexed":
            if time.monotonic() > deadline:
                raise BenchError(f"An original was not indexed within {INDEXING_SECONDS} s.")
            time.sleep(0.5)

    before, added, seconds = hub.server.resident_megabytes(), {}, {}
    for name, step in {"upload": upload, "download": download, "index": await_index}.items():
        started = time.monotonic()
        added[name] = _peak_during(hub, step) - before
        seconds[name] = time.monotonic() - started
    return Table(
        f"{PARALLEL} parallel originals of {SIZE // 2**20} MiB",
        [Column("peak MB\nover idle", added, decimals=1), Column("seconds", seconds, decimals=1)],
    )


def _peak_during(hub: Hub, step: Callable[[Materials, int], None]) -> float:
    def as_client(number: int) -> None:
        with Client(hub.server.url, hub.admin_token) as client:
            step(Materials(client), number)

    hub.server.peak_megabytes()  # forget the login, which hashes in 64 MiB
    with ThreadPoolExecutor(PARALLEL) as pool:
        list(pool.map(as_client, range(PARALLEL)))
    return hub.server.peak_megabytes()
