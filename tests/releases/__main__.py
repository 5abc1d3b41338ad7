"""Record the folder of the latest format, and what its hub answers."""

import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
import trio

from hub.api.routes import all_routes
from store.database import Reader
from store.folder import DataFolder
from store.migrations import STEPS
from tests.hub.governance import passwords
from tests.releases import HERE, history, reopened

# Their answers are about the moment or the session, not about what is stored.
PASSING = ("stream", "whoami", "openapi.json", "queues", "figures", "limits", "login")
# Their answers are within those of others.
REPEATING = ("/events/latest", "/audit")
WITH_QUERIES = ("/v1/materials/search?query=notes", "/v1/audit?limit=1000", "/.well-known/jwks.json")


def paths_for(ids):
    routes = [route.path for route in all_routes() if route.method == "GET" and route.path.startswith("/v1/")]
    stored = [path for path in routes if not path.endswith(PASSING + REPEATING)]
    return sorted({path.replace("{id}", known) for path in stored for known in ids}.union(WITH_QUERIES))


async def answers_of(people, paths):
    """Each path as the first of the people who may read it. A body's expiry is an answer too."""
    answers = {who: {} for who in people}
    for path in paths:
        for who, api in people.items():
            reply = await api.request("GET", path)
            if reply.is_success or reply.status_code == 410:
                expired = json.dumps({"error": {"code": "BODY_EXPIRED"}})
                answers[who][path] = reply.text if reply.is_success else expired
                break
    return answers


def empty_tables(data):
    with closing(Reader(DataFolder(data))) as db:
        tables = db.values("SELECT name FROM pragma_table_list WHERE type = 'table' AND schema = 'main'")
        return [table for table in tables if not db.value(f"SELECT 1 FROM {table}")]


async def record(scratch):
    data = scratch / "release" / "data"
    now, ids, secrets = await history.live_through(data, scratch)
    (data.parent / "fake-harness").unlink()  # it names the recording machine's Python
    copy = shutil.copytree(data, scratch / "copy")
    assert (empty := empty_tables(copy)) == ["backup_mark"], f"Add to the history what fills {empty}."
    async with reopened(copy, now) as (_, people):
        answers = await answers_of(people, paths_for(ids))
    (data.parent / "answers.json").write_text(
        json.dumps({"now": now, "answers": answers, "secrets": secrets})
    )
    shutil.make_archive(HERE / f"format-{len(STEPS)}", "xztar", data.parent)


with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
    passwords.make_cheap(patch)
    trio.run(record, Path(folder))
