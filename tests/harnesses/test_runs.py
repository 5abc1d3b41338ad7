"""Each real CLI performs a run in the hub's sandbox, whose network holds only the scripted model and the hub."""

import json
import threading
from contextlib import contextmanager
from functools import partial

import pytest
import trio

from hub.harness.running.pinning import digest_of, room_for, version_of
from hub.settings import Settings
from store.folder import DataFolder
from store.runs.runners import Runner, Runners
from tests.harnesses import model
from tests.harnesses.clis import MODULES, PREFIX, SETUPS
from tests.harnesses.lab import call, unavailable
from tests.hub.harness.folders import write
from tests.hub.registry.uploads import publish, skill
from tests.hub.runs.fake import outputs_of, run, worker_process
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox

WRITE = "echo done > outputs/report.txt"
SHELLS = {
    "claude-code": call("Bash", command=WRITE),
    "codex": call("exec_command", cmd=WRITE),
    "opencode": call("bash", command=WRITE, description="Write"),
    "pi": call("bash", command=WRITE),
}
FILES = {
    "report/SKILL.md": skill("report", "Call the echo tool, then write the report for $ARGUMENTS."),
    "report/skillpack.json": json.dumps({"tools": ["up.echo"], "outputs": ["report.txt"]}),
}


@contextmanager
def scripted(folder, script):
    write(folder, {"script.json": json.dumps(script)})
    with model.Model(folder) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


async def pinned(harness, folder):
    """A runner for the installed CLI, but for its model's address."""
    executable = str(SETUPS[harness]("", "").program[0].resolve())
    runtime = (str(MODULES), str(PREFIX / "node"))
    version = await version_of(harness, executable, room_for(executable, runtime, folder, Settings()))
    return partial(Runner, harness, executable, version, await digest_of(executable), "fake", runtime=runtime)


@pytest.mark.parametrize("harness", SHELLS)
async def test_a_real_harness_calls_a_tool_and_delivers_a_file_on_either_worker(
    hub, upstream, tmp_path, harness
):
    if not (PREFIX / "installed").exists():
        unavailable("the harness CLIs are not installed; run .ci/harnesses")
    await hub.provider("up", upstream.http())
    await publish(hub, FILES)
    token, far = (await hub.admin.post("/v1/workers", name="far"))["token"], DataFolder(tmp_path / "far")

    async def check(runner, worker, folder):
        with scripted(
            tmp_path / f"model-{worker}", [call("up.echo", text="from the run"), SHELLS[harness]]
        ) as url:
            Runners(folder).write("default", runner(url if harness == "claude-code" else f"{url}/v1"))
            task = await run(hub.admin, "report", worker=worker, input={"on": worker})
        assert await outputs_of(hub.admin, task) == {"report.txt": "done\n"}
        found = task["result"]["structuredContent"]
        assert found["modelJudgment"]["answer"] == model.ANSWER
        [made] = found["calls"]
        evidence = await hub.admin.request("GET", f"/v1/evidence/{made['evidenceId']}/content")
        assert "from the run" in evidence.text

    with worker_process(hub, token, far):
        runner = await pinned(harness, hub.folder)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(check, runner, None, hub.folder)
            nursery.start_soon(check, runner, "far", far)
