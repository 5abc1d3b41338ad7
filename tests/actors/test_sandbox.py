import os
import signal
import sys

import pytest
import trio

from actors.sandbox import Seal, hiding, open_child, open_sealed
from tests.sandboxing import needs_sandbox

MIB = 2**20


async def read_all(stream):
    return b"".join([chunk async for chunk in stream]).decode()


async def run_sealed(script, **seal):
    async with open_sealed(["sh", "-c", f"exec 2>&1; {script}"], Seal(64 * MIB, **seal)) as child:
        return await read_all(child.stdout)


@pytest.fixture
def data(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "data").mkdir()
    (tmp_path / "data/key").write_text("secret")
    (tmp_path / "notes").write_text("public")
    return tmp_path / "data"


@needs_sandbox
async def test_a_server_sees_the_host_but_not_the_hidden_folder_or_the_hub(data):
    script = f"cat notes data/key; test -e /proc/{os.getpid()}/environ && echo hub; exit 7"
    async with open_child(hiding(["sh", "-c", script], [data]), env=os.environ, cwd=data.parent) as child:
        assert await read_all(child.stdout) == "public"
        assert await child.wait() == 7


@needs_sandbox
async def test_a_killed_hub_takes_a_servers_descendants_with_it():
    hub = """
import os, trio
from actors.sandbox import hiding, open_child
async def main():
    command = hiding(["bash", "-c", f"setsid sleep 60 & echo up; wait"], [])
    async with open_child(command, env=os.environ, pass_fds=[os.dup(1)]) as child:
        os.write(1, await child.stdout.receive_some())
        await trio.sleep_forever()
trio.run(main)
"""
    async with open_child([sys.executable, "-c", hub], env=os.environ) as child:
        assert await child.stdout.receive_some() == b"up\n"
        os.kill(child.pid, signal.SIGKILL)
        with trio.fail_after(20):  # the pipe ends only once every descendant has gone
            assert await read_all(child.stdout) == ""


async def test_without_bubblewrap_servers_run_plainly_and_handlers_not_at_all():
    script = "from actors.sandbox import *; print(hiding(['x'], [])); require_sealing()"
    done = await trio.run_process(
        [sys.executable, "-c", script],
        env={"PATH": ""},
        capture_stdout=True,
        capture_stderr=True,
        check=False,
    )
    assert done.stdout == b"['x']\n"
    assert b"bubblewrap (bwrap) is not installed" in done.stderr


@needs_sandbox
async def test_a_hidden_folder_stays_hidden_inside_the_runtime_even_through_a_link(data, tmp_path_factory):
    link = tmp_path_factory.mktemp("links") / "runtime"
    link.symlink_to(data.parent)
    script = f"cat {link}/notes {link}/data/key {data}/key"
    assert (await run_sealed(script, runtime=[link, data.parent])).count("secret") == 2
    seen = await run_sealed(script, runtime=[link, data.parent], hidden=[data])
    assert "public" in seen
    assert "secret" not in seen


@needs_sandbox
async def test_a_sealed_process_writes_only_to_a_bounded_tmp():
    script = (
        "for f in /a /dev/shm/a /given /tmp/a /tmp/b; do head -c 700000 /dev/zero >$f && echo wrote $f; done"
    )
    seen = await run_sealed(script + "; cat /given", tmp_bytes=MIB, files={"/given": b"as given"})
    assert [line for line in seen.splitlines() if line.startswith("wrote")] == ["wrote /tmp/a"]
    assert seen.endswith("as given")


@needs_sandbox
async def test_a_sealed_process_starts_only_so_many_others():
    seen = await run_sealed("for n in 1 2 3 4 5 6; do sleep 1 >&- 2>&- & echo started $n; done", processes=4)
    assert "started 3" in seen
    assert "started 4" not in seen
