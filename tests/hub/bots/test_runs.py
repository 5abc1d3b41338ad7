"""Bots whose runs are really performed, by the stand-in harness."""

import json

import pytest

from store.profiles import Profiles
from tests.hub.bots import steps
from tests.hub.bots.steps import ANY_TRIGGER, ON_WEBHOOK, runs
from tests.hub.bots.test_channels import receiver
from tests.hub.runs import fake
from tests.sandboxing import needs_sandbox

pytestmark = needs_sandbox


@pytest.fixture
async def ana(hub):
    with fake.open_model() as model:
        fake.add_runner(hub.folder, model)
        yield await hub.person("ana")


async def latest(hub, api, bot_id):
    return await api.ended((await runs(hub, api, bot_id))[-1]["taskId"])


async def test_an_event_reaches_the_skill_and_its_output_reaches_every_channel(hub, ana):
    await fake.publish_skill(
        hub, "report", "write('seen', given['trigger']['payload'])", triggers=ANY_TRIGGER
    )
    async with receiver(200) as (profile, got):
        Profiles(hub.folder.profiles).write("chat", profile)
        bot_id = await steps.start(hub, ana, ON_WEBHOOK, worker=None, webhooks=["chat"])
        await (await steps.sender(ana, bot_id))("1", "the payload")
        task = await latest(hub, ana, bot_id)
        assert await fake.outputs_of(ana, task) == {"seen": "the payload"}
        [(_, body)] = await steps.until(hub, lambda: got)
    [made] = task["result"]["structuredContent"]["artifacts"]
    _started, output = await steps.notifications(hub.admin)
    posted = json.loads(body)
    assert output["type"] == posted["type"] == "bot.output"
    assert output["evidenceId"] == posted["data"]["evidenceId"] == task["evidenceId"]
    assert posted["data"]["artifacts"] == [{"id": made["id"], "sha256": made["sha256"]}]
    assert b"the payload" not in body


async def test_what_a_bots_run_reads_triggers_nothing_and_what_a_persons_run_reads_does(
    hub, ana, tmp_path_factory
):
    plan = tmp_path_factory.mktemp("docs") / "plan.md"
    await hub.provider("docs", {"folder": str(plan.parent)})
    await fake.publish_skill(
        hub, "report", "write('plan', call('docs.read', path='plan.md'))", triggers=ANY_TRIGGER
    )
    watcher = await steps.start(hub, ana, {"event": "source.changed", "source": "docs:*"}, worker=None)
    reader = await steps.start(hub, ana, ON_WEBHOOK, name="reader", worker=None)
    post = await steps.sender(ana, reader)
    for text in "12":
        plan.write_text(text)
        await post(text)
        assert await fake.outputs_of(ana, await latest(hub, ana, reader)) == {"plan": text}
    assert await runs(hub, ana, watcher) == []
    plan.write_text("3")
    await fake.run(ana, "report")
    assert await fake.outputs_of(ana, await latest(hub, ana, watcher)) == {"plan": "3"}
    assert len(await runs(hub, ana, watcher)) == 1


@pytest.mark.parametrize(("confirmed", "said"), [([], "FORBIDDEN_ACTION"), (["up.echo"], "sent")])
async def test_a_tool_that_needs_confirmation_runs_only_if_the_bot_names_it(
    hub, ana, upstream, confirmed, said
):
    await hub.provider("up", upstream.http(), declaration={"tools": {"echo": {"approval": True}}})
    script = "write('said', call('up.echo', text='sent'))"
    await fake.publish_skill(hub, "report", script, triggers=ANY_TRIGGER, tools=["up.echo"])
    bot_id = await steps.start(hub, ana, ON_WEBHOOK, worker=None, confirmed=confirmed)
    await (await steps.sender(ana, bot_id))("1")
    assert (await fake.outputs_of(ana, await latest(hub, ana, bot_id)))["said"].startswith(said)
