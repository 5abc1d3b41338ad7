"""A long, paced mix of work, refusals and abandoned requests. Memory, descriptors and the WAL must stay flat."""

import hashlib
import itertools
import json
import random
import socket
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any

import attrs
import httpx2

from bench.listeners import OPENINGS, streams
from bench.servers.echo import mcp_headers, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import BenchError, Stage
from bench.table import Column, Table
from store.folder import DataFolder

AGENTS = 3
STEPS_A_SECOND = 20
PARTS = ("warming up", "second quarter", "third quarter", "last quarter")
SAMPLES_A_PART = 30
ALLOWED_GROWTH = {"memory MB": 8, "descriptors": 8, "WAL MB": 4}  # from the second quarter to the last
SETTINGS = {"HUB_MIN_EVENTS": "1000", "HUB_MAX_EVENTS": "10000", "HUB_MAX_STREAMS": "16"}  # so that it prunes


@attrs.frozen
class Agent:
    hub: Hub
    http: httpx2.Client
    acknowledged: list[str]  # tasks

    def data(self, method: str, path: str, **request: Any) -> Any:
        return self.http.request(method, path, **request).raise_for_status().json()["data"]

    def call_over_mcp(self, name: str) -> None:
        params = {"name": "up.echo", "arguments": {"text": name}}
        message = {"jsonrpc": "2.0", "id": name, "method": "tools/call", "params": params}
        result = self.http.post("/mcp", json=message).json()["result"]
        _require(result["content"][0]["text"] == f"echo:{name}", result)
        self.acknowledged.append(result["_meta"]["hub/taskId"])

    def call_large(self, name: str) -> None:
        body = {"arguments": {"text": name * 15_000}, "idempotencyKey": name}
        called = self.data("POST", "/v1/tools/up.echo/call", json=body)
        stored = self.http.get(f"/v1/evidence/{called['evidenceId']}/content").content
        _require(hashlib.sha256(stored).hexdigest() == called["sha256"], stored)
        self.acknowledged.append(called["taskId"])

    def hand_over(self, name: str) -> None:
        body = {"title": name, "tool": "up.echo", "input": {"text": f"effect-{name}"}, "idempotencyKey": name}
        task_id = self.data("POST", "/v1/tasks", json=body)["taskId"]
        self.data("GET", f"/v1/tasks/{task_id}/result?waitMs=30000")
        self.acknowledged.append(task_id)

    def upload_and_search(self, name: str) -> None:
        self.data("POST", f"/v1/originals?name={name}.md", content=f"A note on {name}.\n" * 100)
        self.data("GET", f"/v1/materials/search?query={name}")

    def browse(self, name: str) -> None:
        for path in ("/v1/tools", "/v1/tasks", "/v1/queues", "/metrics"):
            self.http.get(path).raise_for_status()

    def mint_and_revoke(self, name: str) -> None:
        minted = self.data("POST", "/v1/tokens", json={"name": name})
        self.data("GET", "/v1/tools", headers=mcp_headers(minted["token"]))
        self.data("POST", f"/v1/tokens/{minted['id']}/revoke")

    def be_refused(self, name: str) -> None:
        replies = [
            self.http.get("/v1/tools", headers=mcp_headers(name)),
            self.http.get(f"/v1/tasks/{name}"),
            self.http.post("/mcp", content=f"{{{name}"),
        ]
        _require([reply.status_code for reply in replies] == [401, 404, 400], replies)

    def drop_a_stream(self, name: str) -> None:
        with streams(self.hub, random.Random(name).choice(list(OPENINGS)), [self.hub.admin_token]):
            self.call_over_mcp(name)

    def leave_early(self, name: str) -> None:
        """After half a request, or before the answer to a whole one."""
        body = json.dumps({"arguments": {"text": f"effect-{name}"}, "idempotencyKey": name})
        head = (
            f"POST /v1/tools/up.echo/call HTTP/1.1\r\nHost: hub\r\nContent-Length: {len(body)}\r\n"
            f"Authorization: Bearer {self.hub.admin_token}\r\n\r\n"
        )
        with socket.create_connection((self.http.base_url.host, self.http.base_url.port or 0)) as wire:
            wire.sendall((head + body)[: random.Random(name).choice([20, -5, None])].encode())
            time.sleep(0.005)


MIX: dict[Callable[[Agent, str], None], int] = {
    Agent.call_over_mcp: 60,
    Agent.hand_over: 15,
    Agent.be_refused: 5,
    Agent.drop_a_stream: 5,
    Agent.leave_early: 5,
    Agent.browse: 3,
    Agent.upload_and_search: 3,
    Agent.call_large: 2,
    Agent.mint_and_revoke: 2,
}


def run(stage: Stage) -> Table:
    echo, hub = start_echo(stage), start_hub(stage, SETTINGS)
    hub.add_provider("up", echo.url, declaration={"tools": {"echo": {"effect": "write"}}})
    pause, over = stage.options.minutes * 60 / len(PARTS) / SAMPLES_A_PART, Event()
    samples: list[dict[str, float]] = []
    http = httpx2.Client(
        base_url=hub.server.url, headers=mcp_headers(hub.admin_token), trust_env=False, timeout=60
    )
    with http, ThreadPoolExecutor(AGENTS) as threads:
        agent = Agent(hub, http, [])
        working = [threads.submit(_work, agent, number, over) for number in range(AGENTS)]
        try:
            while len(samples) < len(PARTS) * SAMPLES_A_PART and not over.wait(pause):
                samples.append(_sample(hub))
        finally:
            over.set()
        steps = sum(worker.result() for worker in working)
        for task_id in agent.acknowledged:
            task = agent.data("GET", f"/v1/tasks/{task_id}")
            _require(task["phase"] == "delivered", task)
    _require(max(echo.effects().values()) == 1, "a write that was made twice")
    title = (
        f"{stage.options.minutes:g} minutes, {steps:,} steps, {len(agent.acknowledged):,} tasks found again"
    )
    return Table(title, [_flat(gauge, [sample[gauge] for sample in samples]) for gauge in ALLOWED_GROWTH])


def _work(agent: Agent, number: int, over: Event) -> int:
    dice, began = random.Random(number), time.monotonic()
    try:
        for step in itertools.count():
            if over.wait(began + step * AGENTS / STEPS_A_SECOND - time.monotonic()):
                break
            dice.choices(list(MIX), list(MIX.values()))[0](agent, f"soak-{number}-{step:06}")
        return step
    finally:
        over.set()


def _sample(hub: Hub) -> dict[str, float]:
    return {
        "memory MB": hub.server.resident_megabytes(),
        "descriptors": len(list(Path(f"/proc/{hub.server.process.pid}/fd").iterdir())),
        "WAL MB": Path(f"{DataFolder(hub.data).database}-wal").stat().st_size / 1e6,
    }


def _flat(gauge: str, taken: list[float]) -> Column:
    medians = [
        statistics.median(taken[at : at + SAMPLES_A_PART]) for at in range(0, len(taken), SAMPLES_A_PART)
    ]
    if medians[-1] - medians[1] > ALLOWED_GROWTH[gauge]:
        raise BenchError(f"The hub's {gauge} kept growing, by quarter: {medians}")
    return Column(gauge, dict(zip(PARTS, medians, strict=True)), decimals=1)


def _require(holds: bool, seen: object) -> None:
    if not holds:
        raise BenchError(f"The soak met {repr(seen)[:300]}")
