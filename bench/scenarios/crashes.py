"""Kill the hub at random moments under mixed load, then hold it to everything that it acknowledged."""

import hashlib
import itertools
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import attrs
import httpx2

from bench.servers.echo import mcp_headers, start_echo
from bench.servers.hub import serve, start_hub
from bench.stage import BenchError, Stage
from bench.table import Column, Table

ROUNDS = 500
AGENTS = 8
_KILLS_WHILE_STARTING = 0.2
DOORS = ("keyed", "keyless", "handed over", "large")


@attrs.define
class Write:
    """One write that an agent wants made, and repeats until the hub says something about it."""

    name: str
    door: str
    task_id: str | None = None
    evidence_id: str | None = None

    def send(self, http: httpx2.Client) -> None:
        text = f"effect-{self.name} {'x' * 70_000 * (self.door == 'large')}"
        key = {"idempotencyKey": f"crash-key-{self.name}"}
        if self.door == "keyless":
            params = {"name": "up.echo", "arguments": {"text": text}}
            reply = http.post(
                "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            )
            told = {
                name.removeprefix("hub/"): value for name, value in reply.json()["result"]["_meta"].items()
            }
        elif self.door == "handed over":
            work = {"title": self.name, "tool": "up.echo", "input": {"text": text}}
            told = http.post("/v1/tasks", json=work | key).json()["data"]
        else:
            envelope = http.post("/v1/tools/up.echo/call", json={"arguments": {"text": text}} | key).json()
            told = envelope.get("data") or envelope["error"] | envelope["error"]["details"]
        if "taskId" not in told:
            raise BenchError(f"{self} was refused: {told}")
        self.task_id, self.evidence_id = told["taskId"], told.get("evidenceId")


def run(stage: Stage) -> Table:
    phases = survive(stage, ROUNDS)
    return Table(
        f"{ROUNDS} kills: nothing lost, no write twice, every phase true", [Column("writes", phases)]
    )


def survive(stage: Stage, rounds: int) -> Counter[str]:
    """How many writes ended in each phase. A broken promise is a BenchError."""
    echo, hub, dice = start_echo(stage), start_hub(stage), random.Random(rounds)
    hub.add_provider("up", echo.url, declaration={"tools": {"echo": {"effect": "write"}}})
    server, numbers = hub.server, itertools.count()
    agents: list[list[Write]] = [[] for _ in range(AGENTS)]

    def work(writes: list[Write], go_on: bool) -> None:
        try:
            if writes and writes[-1].task_id is None:
                writes[-1].send(http)
            while go_on:
                writes.append(Write(str(next(numbers)), dice.choice(DOORS)))
                writes[-1].send(http)
        except httpx2.TransportError:
            return

    http = httpx2.Client(headers=mcp_headers(hub.admin_token), trust_env=False, timeout=60)
    with http, ThreadPoolExecutor(AGENTS) as threads:
        for rounds_left in range(rounds, -1, -1):
            http.base_url = server.url
            working = [threads.submit(work, writes, rounds_left > 0) for writes in agents]
            if rounds_left:
                time.sleep(dice.uniform(0, 0.25))
                server.kill()
            for agent in working:
                agent.result()
            if rounds_left:
                server = serve(stage, hub.data, {})
                if dice.random() > _KILLS_WHILE_STARTING:
                    http.get(f"{server.url}/healthz")  # it listens before it has recovered
        made = list(itertools.chain(*agents))
        ends = [_end_of(http, write) for write in made]
    effects = echo.effects()
    for write, end in zip(made, ends, strict=True):
        _require_truth(write, end, effects.get(write.name, 0))
    return Counter(end["phase"] for end in ends)


def _end_of(http: httpx2.Client, write: Write) -> Any:
    reply = http.get(f"/v1/tasks/{write.task_id}/result?waitMs=30000")
    if reply.is_error:
        raise BenchError(f"{write} was acknowledged, and is now {reply.text}")
    end = reply.json()["data"]
    if end["phase"] == "delivered":
        stored = http.get(f"/v1/evidence/{end['evidenceId']}/content").content
        if (
            hashlib.sha256(stored).hexdigest() != end["sha256"]
            or f"effect-{write.name} ".encode() not in stored
        ):
            raise BenchError(f"The evidence of {write} is not what the upstream answered.")
    return {key: end[key] for key in ("phase", "evidenceId")}


def _require_truth(write: Write, end: Any, effects: int) -> None:
    possible = {"delivered": [1], "failed": [0], "unknown": [0, 1]}.get(end["phase"], [])
    if effects not in possible or write.evidence_id not in (None, end["evidenceId"]):
        raise BenchError(f"{write} took effect {effects} times, and ended as {end}.")
