import os
import signal
import time
from pathlib import Path

import pytest
import trio

from actors.parsers import Parsers
from tests.hubs import refused
from tests.upstreams import until


@pytest.fixture
async def parse(nursery):
    """Does a job as if it were of many megabytes."""
    parsers = Parsers()
    await nursery.start(parsers.run)
    return lambda *job: parsers.work_on(2**24, *job)


async def gone(pid):
    await until(lambda: not Path(f"/proc/{pid}").exists())


async def test_a_parser_is_kept_for_the_next_job_and_signals_to_the_hubs_group_miss_it(parse):
    pid = await parse(os.getpid)
    with pytest.raises(ValueError, match="Traceback"):
        await parse(int, "x")
    assert await parse(os.getpid) == os.getpgid(pid) != os.getpgrp()


async def test_a_killed_parser_costs_only_the_job_in_its_hands(parse):
    with refused("RATE_LIMITED", "died"):
        await parse(signal.raise_signal, signal.SIGKILL)
    os.kill(idle := await parse(os.getpid), signal.SIGKILL)
    await gone(idle)
    assert await parse(abs, -1) == 1


async def test_a_parser_ends_when_its_caller_leaves_and_when_it_is_idle(parse, monkeypatch):
    busy = await parse(os.getpid)
    with trio.move_on_after(0.01):
        await parse(time.sleep, 60)
    await gone(busy)
    monkeypatch.setattr("actors.parsers._IDLE_SECONDS", 0)
    await gone(await parse(os.getpid))


async def test_a_parser_needs_nothing_from_the_working_folder(parse, tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    os.kill(first := await parse(os.getpid), signal.SIGKILL)
    await gone(first)
    (tmp_path / "pickle.py").unlink()
    tmp_path.rmdir()
    assert await parse(abs, -1) == 1
