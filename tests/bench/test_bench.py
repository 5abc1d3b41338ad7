import os
import shutil
import subprocess
import sys

import attrs
import pytest
from rich.console import Console

from bench import doors, reads, stores, writes
from bench.contenders import Contender
from bench.load import drive, medians
from bench.servers.echo import mcp_calls, mcp_headers, start_echo
from bench.stage import BenchError, Options, open_stage
from bench.table import Column, Table, render
from store.folder import DataFolder
from store.upkeep.verifying import verify

needs_tools = pytest.mark.skipif(
    not (os.environ.get("CI") or (shutil.which("wrk") and shutil.which("node"))),
    reason="the benchmark needs wrk and node",
)


@pytest.fixture
def stage(tmp_path):
    with open_stage(Options((), seconds=1, rounds=1, cache=tmp_path)) as stage:
        yield stage


@needs_tools
def test_a_reply_to_another_request_fails_the_benchmark(stage):
    load = mcp_calls(start_echo(stage).url, "echo", mcp_headers("any"))
    with pytest.raises(BenchError, match="wrong replies, such as '200"):
        drive(attrs.evolve(load, body=load.body.replace('"id": <n>', '"id": 7')), 2, 1)


@needs_tools
def test_answers_that_never_reached_the_upstream_fail_the_benchmark(stage):
    load = mcp_calls(start_echo(stage).url, "echo", mcp_headers("any"))
    with pytest.raises(BenchError, match="but the upstream saw 0"):
        Contender(None, load, upstream=start_echo(stage)).measure(2, 1)


@needs_tools
def test_a_made_up_past_is_whole_and_answers_every_read_that_is_timed(stage):
    store = stores.with_tasks(stage, start_echo(stage), 200)
    hub, names = store.hub, store.names
    for path in reads.paths([*reads.routes("GET"), *reads.pages("GET")]):
        doors.send(hub, f"GET {path.format_map(names)}", {})
    tasks = [task for task in hub.api("GET", "/tasks?phase=delivered&limit=50") if task["tool"]]
    assert len({task["inputSha256"] for task in tasks}) == len(tasks) > 10
    assert verify(DataFolder(hub.data), lambda *_: None)["problems"] == []


def test_every_write_through_every_door_is_timed_or_excused(monkeypatch):
    assert writes.untimed() == [], "time each in bench/writes/, or in bench/reads.py if it only reads"
    for label in ("POST /v1/claims", "POST /console/do/cancel", "MCP hub.submit", "hub logout"):
        monkeypatch.delitem(writes.WRITES, label)
        assert label in writes.untimed()


def test_a_missing_tool_is_named_in_one_line(tmp_path):
    command = [sys.executable, "-m", "bench", "calls", "--cache", tmp_path]
    done = subprocess.run(command, env=os.environ | {"PATH": ""}, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines() == [
        "Error: The benchmark needs node, which is not on PATH. Install it and try again."
    ]


def test_one_noisy_moment_changes_no_median():
    clock = iter([1, 1, 50, 50, 1, 1])
    assert medians({"a": 2, "b": 3}, lambda cost: cost * next(clock), rounds=3) == {"a": 2, "b": 3}


def test_ratios_are_given_to_the_rows_that_were_measured(capsys):
    column = Column("rate", {"hub": 1200, "peer": 500}, against=["peer", "absent"])
    Console().print(render(Table("Calls", [column])))
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["hub", "1,200", "2.40"] in lines
