"""What a hub spends while it only waits, with no bots and with many that are not due."""

import os
import time
from pathlib import Path

from bench import history, reads
from bench.servers.hub import Hub, start_hub
from bench.stage import BenchError, Server, Stage
from bench.table import Column, Table
from store.assets import approvals, decisions
from store.bots import channels, inventory
from store.bots.records import Channel, Work
from store.bots.triggers import Trigger
from store.identity import callers

SIZES = {"no triggers": 0, "10,000 idle triggers": 10_000}
SECONDS = 65  # an idle scheduler looks round once a minute, and that must count
IDLE = (
    Trigger(every_seconds=86400),
    Trigger(cron="0 0 29 2 *", time_zone="Europe/Berlin"),
    Trigger(event="webhook"),
    Trigger(event="source.changed", source="docs:*"),
)


def run(stage: Stage) -> Table:
    hubs = {name: _hub_with(stage, size) for name, size in SIZES.items()}
    time.sleep(1)  # the start's own work
    before = {name: _cpu_milliseconds(hub.server) for name, hub in hubs.items()}
    time.sleep(SECONDS)
    spent = {name: (_cpu_milliseconds(hub.server) - before[name]) / SECONDS for name, hub in hubs.items()}
    memory = {name: hub.server.resident_megabytes() for name, hub in hubs.items()}
    return Table("A hub that waits", [Column("CPU, ms\na second", spent, 2), Column("memory,\nMB", memory)])


def _hub_with(stage: Stage, bots: int) -> Hub:
    hub = start_hub(stage)
    reads.import_skill(hub)
    hub.api("POST", "/workers", {"name": "idle"})
    hub.server.kill()
    work = Work("report", (Channel(channels.EVENTS),), worker="idle")
    with history.transaction(hub) as tx:
        admin = callers.authenticate(tx, hub.admin_token, tx.now)
        for number in range(bots):
            proposal = inventory.propose(tx, admin, None, f"bot-{number}", IDLE[number % len(IDLE)], work)
            approval = approvals.get(tx, proposal["approvalId"])
            decisions.decide(tx, admin, approval.id, True, approval.binding, None)
            inventory.activate(tx, admin, proposal["assets"][1]["id"])
        if (armed := tx.value("SELECT count(*) FROM armed_bots")) != bots:
            raise BenchError(f"Only {armed:,} of {bots:,} bots are running.")
    return history.restarted(stage, hub)


def _cpu_milliseconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")
