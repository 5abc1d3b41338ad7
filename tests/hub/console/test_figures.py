import pytest

from store.ids import HOUR
from store.tasks import figures
from tests.hubs import refused


@pytest.fixture
async def ana(hub, upstream):
    await hub.provider("up", upstream.http())
    return await hub.person("ana")


async def test_calls_and_errors_fall_into_the_period_in_which_they_ran(hub, ana):
    await ana.call("up.echo", {"text": "a"})
    with refused("OUTCOME_UNKNOWN"):
        await ana.call("up.fail", {"how": "garbage"})
    await hub.skip(3 * HOUR)
    await ana.call("up.echo", {"text": "b"})

    day = await ana.get("/v1/figures")
    assert [(period["calls"], period["errors"]) for period in day["periods"] if period["calls"]] == [
        (2, 1),
        (1, 0),
    ]
    assert (day["calls"], day["errors"], day["estimated"]) == (3, 1, False)
    assert 0 <= day["p50Ms"] <= day["p95Ms"]
    assert (await ana.get("/v1/figures", span="2h"))["calls"] == 1


async def test_private_calls_count_only_for_their_owner_and_the_scopes_administrators(hub, ana):
    await ana.call("up.echo", {"text": "a"})
    readers = [ana, hub.admin, await hub.person("ben"), await hub.tenant("other")]
    assert [(await reader.get("/v1/figures"))["calls"] for reader in readers] == [1, 1, 0, 0]


async def test_a_busy_period_is_estimated_from_a_sample_and_says_so(ana, monkeypatch):
    monkeypatch.setattr(figures, "STRETCHES", 2)
    monkeypatch.setattr(figures, "STRETCH", 1)
    for number in range(7):
        await ana.call("up.echo", {"text": str(number)})
    day = await ana.get("/v1/figures")
    assert (day["calls"], day["estimated"]) == (7, True)


async def test_the_latest_events_of_a_task_are_the_end_of_its_events(ana):
    path = f"/v1/tasks/{(await ana.call('up.echo', {'text': 'a'}))['taskId']}/events"
    events = (await ana.get(path))["items"]
    assert await ana.get(f"{path}/latest", limit=1) == events[-1:]
    assert await ana.get(f"{path}/latest") == events
