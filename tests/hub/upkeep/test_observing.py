import json

from prometheus_client.parser import text_string_to_metric_families

from store.identity import tokens
from store.identity.roles import TokenKind
from tests.hubs import Api, hub_process, new_key, refused

PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


async def test_metrics_count_requests_events_and_unknowns(hub, upstream):
    await hub.provider("up", upstream.http())
    await hub.admin.rpc("tools/call", name="up.fail", arguments={"how": "garbage"})

    families = text_string_to_metric_families((await hub.admin.request("GET", "/metrics")).text)
    samples = {
        (each.name, *each.labels.values()): each.value for family in families for each in family.samples
    }
    assert samples["hub_requests_total", "mcp", "200"] == samples["hub_request_seconds_count", "mcp"] == 1
    assert samples["hub_events_total", "task.unknown"] == samples["hub_tasks_unknown",] == 1
    assert samples["hub_events_total", "task.failed"] == 0
    assert samples["hub_commit_seconds_count",] >= 4


async def test_a_valid_traceparent_reaches_the_upstream_and_nothing_else_does(hub, upstream):
    await hub.provider("up", upstream.http())

    for given, passed_on in ((PARENT, PARENT), ("anything", None)):
        body = {"idempotencyKey": new_key()}
        reply = await hub.admin.request(
            "POST", "/v1/tools/up.whoami/call", body, headers={"traceparent": given}
        )
        assert reply.json()["data"]["result"]["structuredContent"]["headers"].get("traceparent") == passed_on

        result = await hub.admin.rpc("tools/call", name="up.whoami", _meta={"traceparent": given})
        assert result["structuredContent"]["headers"].get("traceparent") == passed_on


async def test_a_log_line_ties_a_request_to_its_task(tmp_path, upstream):
    async with hub_process(tmp_path / "data", HUB_LOG_REQUESTS="true") as hub:
        await hub.provider("up", upstream.http())
        body = {"arguments": {"how": "garbage"}, "idempotencyKey": new_key()}
        reply = await hub.admin.request("POST", "/v1/tools/up.fail/call", body)

    lines = [json.loads(line) for line in hub.log.read_text().splitlines()]
    about = [line for line in lines if line.get("task") == reply.json()["error"]["details"]["taskId"]]
    assert [line["event"] for line in about] == ["task.unknown", "request"]
    assert about[0]["code"] == "OUTCOME_UNKNOWN"
    assert (about[1]["request"], about[1]["status"]) == (reply.headers["x-request-id"], 409)


async def test_metrics_are_closed_to_an_administrators_run(hub):
    caller, token = hub.caller(hub.admin), tokens.mint(TokenKind.RUN)
    await hub.services.writer.submit(tokens.issue, token, TokenKind.RUN, caller.id, None)
    with refused("FORBIDDEN_ACTION"):
        await Api(hub.anonymous.http, token).get("/metrics")
