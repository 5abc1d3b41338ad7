import json
import tarfile
from contextlib import closing

import pytest

from store.database import Reader
from store.folder import DataFolder
from store.migrations import STEPS, migrate
from store.runs.runners import Runners
from store.upkeep.verifying import verify
from tests.hub.governance import passwords
from tests.hub.oauth.steps import Client
from tests.hubs import PASSWORD, Api
from tests.releases import EVENT, HERE, KEYED_CALL, reopened


@pytest.fixture(params=range(1, len(STEPS) + 1))
def release(request, tmp_path):
    with tarfile.open(HERE / f"format-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return DataFolder(tmp_path / "data"), json.loads((tmp_path / "answers.json").read_text())


def within(old, new):
    """Later versions may add fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


def schema_of(folder):
    migrate(folder)
    with closing(Reader(folder)) as db:
        return sorted(db.values("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL"))


async def old_secrets_still_work(hub, secrets):
    http, oauth, webhook = hub.anonymous.http, secrets["oauth"], secrets["webhook"]
    assert await hub.anonymous.post("/v1/login", username="owner", password=PASSWORD)
    assert await hub.anonymous.post(
        "/v1/invitations/accept", invitation=secrets["invitation"], password=PASSWORD
    )
    assert (await Api(http, webhook["token"]).post(webhook["path"], **EVENT))["deduplicated"]
    assert await Api(http, secrets["agent"]).get("/v1/tools")
    client = Client(hub, oauth["client_id"])
    assert await client.api(await client.refresh(oauth)).get("/v1/tools")


async def test_a_released_folder_opens_whole_and_answers_as_it_did(release, monkeypatch):
    passwords.make_cheap(monkeypatch)
    folder, recorded = release
    async with reopened(folder.path, recorded["now"]) as (hub, people):
        for who, answers in recorded["answers"].items():
            for path, old in answers.items():
                new = await people[who].request("GET", path)
                assert new.text == old or within(json.loads(old), new.json()), f"{path} as {who}"
        await old_secrets_still_work(hub, recorded["secrets"])
        assert (await people["owner"].call(**KEYED_CALL))["deduplicated"]
    assert Runners(folder).read("default").version == "1.2.3"
    assert verify(folder, lambda *_: None)["problems"] == []


def test_a_released_folder_ends_with_the_schema_of_a_new_one(release, tmp_path_factory):
    new = DataFolder(tmp_path_factory.mktemp("new"))
    assert schema_of(release[0]) == schema_of(new), "a released schema never changes: add a migration step"
