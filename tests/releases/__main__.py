import json
import shutil
import tempfile
from pathlib import Path

import trio

from hub.api.routes import all_routes
from store.migrations import STEPS
from tests.hub.test_access import populated
from tests.hubs import local_hub
from tests.releases import HERE, reopened
from tests.upstreams import Upstream

# Their answers are about the moment or the session, not about what is stored.
PASSING = (
    "stream",
    "whoami",
    "tokens",
    "openapi.json",
    "queues",
    "figures",
    "workers",
    "audit",
    "limits",
    "logins",
)


async def record(scratch):
    data = scratch / "release" / "data"
    with Upstream(scratch / "upstream") as upstream:
        async with local_hub(data) as hub:
            ids = (await populated(hub, upstream)).ids
            large = await hub.admin.call("up.big", {"size": 70_000})
            ids |= {"large": large["evidenceId"]}
            await hub.admin.rpc("tools/call", name="up.fail", arguments={"how": "garbage"})
    paths = {
        route.path.replace("{id}", known)
        for route in all_routes()
        for known in ids.values()
        if route.method == "GET" and route.path.startswith("/v1/") and not route.path.endswith(PASSING)
    }
    now, answers = hub.now(), {}
    async with reopened(shutil.copytree(data, scratch / "copy"), now) as people:
        for who, api in people.items():
            replies = {path: await api.request("GET", path) for path in sorted(paths)}
            answers[who] = {path: reply.text for path, reply in replies.items() if reply.is_success}
    (data.parent / "answers.json").write_text(json.dumps({"now": now, "answers": answers}))
    shutil.make_archive(HERE / f"format-{len(STEPS)}", "xztar", data.parent)


with tempfile.TemporaryDirectory() as folder:
    trio.run(record, Path(folder))
