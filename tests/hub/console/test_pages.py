import html
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.console import fields, wording
from hub.console.schema_forms import fields_of
from tests.hub.bots import steps
from tests.hub.console.browser.tour import LISTS
from tests.hub.console.forms import tab
from tests.hub.runs import fake
from tests.hubs import reached
from tests.sandboxing import needs_sandbox


async def words_on(opened, address):
    page = await opened.get(f"/console/{address}")
    assert page.status_code == 200, address
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page.text)).split())


@pytest.mark.parametrize("role", ["guest", "member", "administrator"])
async def test_every_list_opens_on_an_empty_hub_for_someone_in_two_scopes(hub, role):
    await hub.scope("lab")
    await hub.person("ana", role)
    await hub.person("ana", role, "lab")
    async with tab(hub, "ana") as ana:
        for address in LISTS[:-1]:
            await words_on(ana, address)


async def test_anothers_private_call_is_on_no_page(hub, upstream):
    await hub.provider("up", upstream.http())
    call = await (await hub.person("ana")).call("up.echo", {"text": "between us"})
    async with tab(hub, "admin") as admin:
        for address in ("tasks/{taskId}", "tasks/{taskId}/input", "evidence/{evidenceId}/content"):
            assert (await admin.get(f"/console/{address.format_map(call)}")).status_code == 404
        assert "up.echo" not in await words_on(admin, "work")


async def test_an_administrator_opens_a_private_call_where_the_policy_allows_it(hub, upstream):
    await hub.provider("up", upstream.http())
    call = await (await hub.person("ana")).call("up.echo", {"text": "between us"})
    async with tab(hub, "admin") as admin:
        assert (await admin.send_form("open-call", id=call["taskId"])).status_code == 403
        await hub.admin.decide(await hub.admin.post("/v1/policy", policy={"auditBodies": True}))
        assert "Open the call" in await words_on(admin, "settings/audit")
        assert "between us" in (await admin.send_form("open-call", id=call["taskId"])).text


async def test_arguments_too_long_for_a_page_name_the_command_that_prints_them(hub, upstream):
    declaration = {"executionIsChange": True, "tools": {"echo": {"effect": "write"}}}
    await hub.provider("up", profile := upstream.http(), declaration=declaration)
    await hub.provider("plain", profile)
    await hub.admin.decide(await hub.admin.post("/v1/policy", policy={"auditBodies": True}))
    async with tab(hub, "admin") as admin:
        for text, shown in (("a short one", True), ("a long one" * 30_000, False)):
            await hub.admin.submit("up.echo", {"text": text})
            [request] = await hub.admin.get("/v1/approvals", newestFirst=True, limit=1)
            page = await words_on(admin, f"approvals/{request['approvalId']}")
            assert (text in page, f"hub approvals {request['approvalId']}" in page) == (shown, not shown)
        call = await hub.admin.call("plain.echo", {"text": text})
        page = (await admin.send_form("open-call", id=call["taskId"])).text
    assert page.count(f"hub audit --open {call['taskId']}") == 2


async def test_a_download_is_never_rendered(hub):
    kept = await hub.admin.post("/v1/originals", name="page.html", text="<script>1</script>")
    async with tab(hub, "admin") as admin:
        headers = (await admin.get(f"/console/materials/{kept['id']}/content")).headers
    assert (headers["content-disposition"], headers["content-security-policy"]) == ("attachment", "sandbox")


async def test_a_sole_administrator_is_told_of_the_self_decision_on_a_policy(hub):
    change = {"policy.slaMs.exceptions:minutes": "1.5", "policy.maskPatterns:lines": "a+\r\n\r\nb+"}
    async with tab(hub, "admin") as admin:
        address = (await admin.send_form("change-policy", **change)).headers["location"]
        assert "This is your own request." in await words_on(admin, address.removeprefix("/console/"))
    await hub.admin.decide({"approvalId": address.rpartition("/")[2]})
    policy = await hub.admin.get("/v1/policy")
    assert (policy["slaMs"]["exceptions"], policy["maskPatterns"]) == (90_000, ["a+", "b+"])


async def test_a_new_scope_leads_to_the_request_for_its_first_administrator(hub):
    await hub.person("ana")
    async with tab(hub, "admin") as admin:
        address = (await admin.send_form("create-scope", name="lab", administrator="ana")).headers["location"]
        assert "ana administrator of lab" in await words_on(admin, address.removeprefix("/console/"))


async def test_a_task_is_assigned_with_a_due_date(hub):
    await hub.person("ana")
    task_id = (await hub.admin.post("/v1/users", username="ben"))["taskId"]
    async with tab(hub, "admin") as admin:
        await admin.send_form("assign", id=task_id, assignee="ana", **{"dueAt:instant": "2099-01-02T03:04"})
    task = await hub.admin.get(f"/v1/tasks/{task_id}")
    assert (task["assignee"], task["dueAt"]) == ("ana", "2099-01-02T03:04:00.000Z")


async def test_a_token_is_shown_once(hub):
    async with tab(hub, "admin") as admin:
        first, again = [
            await admin.send_form("create-token", name="ci", idempotencyKey="one-form") for _ in "12"
        ]
        assert ["hub_agent_" in page.text for page in (first, again)] == [True, False]
        assert "hub_agent_" not in await words_on(admin, "settings/tokens")


async def test_the_audit_pages_back_from_the_newest_entry(hub):
    for number in range(60):
        await hub.admin.post("/v1/workers", name=f"worker-{number}")
    async with tab(hub, "admin") as admin:
        newest = (await admin.get("/console/settings/audit?action=worker")).text
        older = await words_on(admin, html.unescape(re.search(r'"/console/([^"]+)">Older', newest)[1]))
    seen = dict.fromkeys(re.findall(r"worker-(\d+)", newest + older))
    assert list(map(int, seen)) == list(reversed(range(60)))


async def test_decided_requests_are_listed_newest_first(hub):
    for name in ("ana", "ben", "cy"):
        await hub.admin.decide(await hub.admin.post("/v1/users", username=name))
    [newest] = await hub.admin.get("/v1/approvals", newestFirst=True, limit=1)
    async with tab(hub, "admin") as admin:
        older = await words_on(admin, f"approvals?status=approved&after={newest['approvalId']}")
    assert re.findall(r"Invite (\w+) as", older.partition("Decided by")[2]) == ["ben", "ana"]


async def test_a_bot_is_activated_by_its_owner_and_lists_its_runs(hub):
    await steps.prepare(hub)
    owner = await hub.person("ana")
    bot_id = await steps.add(hub, owner, steps.ON_WEBHOOK)
    async with tab(hub, "ana") as ana:
        await ana.send_form("activate-bot", id=bot_id)
        await (await steps.sender(owner, bot_id))("build-17")
        [run] = await steps.runs(hub, owner, bot_id)
        assert "nightly when its webhook is called" in await words_on(ana, "skills?kind=bot")
        assert "Webhook queued" in await words_on(ana, f"bots/{bot_id}")
        assert "report, revision 1" in await words_on(ana, f"tasks/{run['taskId']}")


@needs_sandbox
async def test_a_run_shows_its_calls_and_files(hub, upstream):
    await hub.provider("up", upstream.http())
    with fake.open_model() as model:
        fake.add_runner(hub.folder, model)
        await fake.publish_skill(
            hub, "echo", "write('said.txt', call('up.echo', text='hi'))", tools=["up.echo"]
        )
        async with tab(hub, "admin") as admin:
            started = await admin.send_form("hand-over", title="Say it", skill="echo")
            task_id = started.headers["location"].rpartition("/")[2]
            await reached(hub.admin, task_id, "delivered")
            shown = await words_on(admin, f"tasks/{task_id}")
    assert "said.txt 2 B" in shown
    assert "up.echo delivered" in shown


async def test_a_task_whose_events_are_gone_still_opens(hub, upstream):
    await hub.provider("up", upstream.http())
    task_id = (await hub.admin.call("up.echo", {"text": "long ago"}))["taskId"]
    await hub.services.writer.submit(lambda tx: tx.run("DELETE FROM outbox WHERE task_id = ?", task_id))
    async with tab(hub, "admin") as admin:
        assert "long ago" in await words_on(admin, f"tasks/{task_id}")


@pytest.mark.parametrize(
    "form",
    [
        {"_fixed": "[]"},
        {"days:json": "{"},
        {"days:what": "1"},
        {"name": "a", "name.b": "c"},
        {"a:minutes": "inf"},
    ],
)
async def test_a_malformed_form_is_refused_with_its_cause(hub, form):
    async with tab(hub, "admin") as admin:
        reply = await admin.send_form("create-token", **form)
    assert (reply.status_code, "INVALID_PAYLOAD" in reply.text) == (400, True)


@settings(derandomize=True, max_examples=60)
@given(st.dictionaries(st.text(), st.text(min_size=1).filter(lambda text: "\r" not in text), max_size=5))
def test_a_schemas_form_gives_back_arguments_of_any_name(arguments):
    made = fields_of({"properties": {name: {"type": "string"} for name in arguments}}, "arguments")
    assert (
        fields.request_of({field.name: arguments[field.label] for field in made}).get("arguments", {})
        == arguments
    )


@settings(derandomize=True, max_examples=60)
@given(st.text())
def test_json_on_a_page_hides_nothing_and_means_the_same(text):
    shown = wording.pretty([text + "\u202e\U000e0041"])
    assert wording.visible(shown) == shown
    assert json.loads(shown) == [text + "\u202e\U000e0041"]


@pytest.mark.parametrize("settings", [{"call_wait_seconds": 0.05}])
async def test_a_call_that_goes_on_is_marked_so_that_sending_it_again_joins_it(hub, upstream):
    await hub.provider("up", upstream.http())
    call = {
        "name": "up.slow_write",
        "arguments.value": "v",
        "arguments.gate": "g",
        "idempotencyKey": "the-same-key",
    }
    async with tab(hub, "admin") as admin:
        answers = [(await admin.send_form("call", **call)).text for _ in range(2)]
        assert "data-goes-on" not in (await admin.send_form("call", name="up.none")).text
    assert all("data-goes-on" in answer for answer in answers)
    assert len(set(re.findall(r"/console/tasks/(\w+)", "".join(answers)))) == 1
    upstream.release("g")


async def test_the_policys_form_gives_back_a_pattern_with_a_hidden_character(hub):
    patterns = ["PIN\u00a0[0-9]+"]
    await hub.admin.decide(await hub.admin.post("/v1/policy", policy={"maskPatterns": patterns}))
    async with tab(hub, "admin") as admin:
        page = (await admin.get("/console/settings/policy")).text
        shown = html.unescape(re.search(r'maskPatterns:lines"[^>]*>([^<]*)', page)[1])
        form = {"policy.maskPatterns:lines": shown, "policy.callsPerMinute:nullable": "600"}
        address = (await admin.send_form("change-policy", **form)).headers["location"]
    await hub.admin.decide({"approvalId": address.rpartition("/")[2]})
    assert (await hub.admin.get("/v1/policy"))["maskPatterns"] == patterns
    assert wording.restored("⟦U+D800⟧ ⟦U+110000⟧ ⟦U+E0041⟧") == "⟦U+D800⟧ ⟦U+110000⟧ \U000e0041"


def test_a_choice_with_a_hidden_character_is_sent_as_the_schema_has_it():
    [field] = fields_of({"properties": {"mood": {"enum": ["\u26a0\ufe0f"]}}}, "arguments")
    [(value, _)] = field.options
    assert fields.request_of({field.name: wording.visible(value)}) == {"arguments": {"mood": "\u26a0\ufe0f"}}


def test_deeply_nested_json_is_not_indented_into_a_huge_page():
    text = f"{'[' * 120}{'0,' * 10_000}0{']' * 120}"
    assert wording.pretty(json.loads(text)) == text
