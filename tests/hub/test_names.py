"""The names that scripts outside the project rely on. More may be added, but none of these may change."""

import os
import re
import subprocess
import sys
from functools import partial, reduce

import pytest
import trio

from hub.settings import Settings
from store.errors import Code
from tests.hub.registry.uploads import send, skill
from tests.hubs import PASSWORD, new_key, refused

PROPOSAL = "taskId approvalId assets deduplicated"
STATUSES = {
    400: "INVALID_PAYLOAD UNSUPPORTED_VERSION",
    401: "UNAUTHENTICATED",
    403: "FORBIDDEN_SCOPE FORBIDDEN_ACTION SELF_APPROVAL SOURCE_FORBIDDEN",
    404: "TARGET_NOT_FOUND",
    409: "IDEMPOTENCY_MISMATCH OUTCOME_UNKNOWN CURSOR_EXPIRED INPUT_REVISION_STALE INPUT_EXPIRED APPROVAL_STALE "
    "DECISION_CONFLICT DEPENDENCY_NOT_APPROVED SOURCE_NOT_APPROVED SOURCE_HASH_MISMATCH SOURCE_LOGIN_EXPIRED "
    "TOOL_NAME_CONFLICT CONFIRMATION_REQUIRED CONFIRMATION_STALE FENCING_STALE LEASE_EXPIRED RESOURCE_BUSY "
    "RUNTIME_VERSION_MISMATCH",
    413: "BODY_TOO_LARGE RESULT_TOO_LARGE",
    422: "NO_HARNESS_PROJECTION SKILLPACK_CHECK_FAILED HOOK_FAILED",
    429: "RATE_LIMITED NOTIFICATION_STREAM_LIMIT",
    500: "INTERNAL_ERROR",
    502: "RUNTIME_FAILED",
    503: "SOURCE_UNREACHABLE SANDBOX_UNAVAILABLE",
    504: "UPSTREAM_TIMEOUT",
}
DEFAULTS = {
    "bind": "127.0.0.1:8420",
    "max_body_bytes": 2**16,
    "max_original_bytes": 2**24,
    "max_arguments_bytes": 2**24,
    "max_result_bytes": 2**24,
    "max_import_bytes": 2**26,
    "max_import_files": 10_000,
    "max_json_depth": 128,
    "call_wait_seconds": 50,
    "upstream_call_seconds": 1800,
    "max_queued_tasks": 10_000,
    "max_streams": 4,
    "min_events": 10_000,
    "max_events": 100_000,
    "event_days": 7,
    "input_seconds": 300,
    "worker_offline_seconds": 90,
}


def having(fields, reply):
    assert set(fields.split()) <= reply.keys()
    return reply


def test_each_code_keeps_its_status_and_each_limit_its_default():
    for status, codes in STATUSES.items():
        assert {Code[code].status for code in codes.split()} == {status}
    assert {name: getattr(Settings(), name) for name in DEFAULTS} == DEFAULTS


async def test_each_reply_keeps_its_fields(hub, upstream):
    admin = hub.admin
    having(
        "token expiresAt roles", await hub.anonymous.post("/v1/login", username="admin", password=PASSWORD)
    )
    having("id token", await admin.post("/v1/tokens", name="laptop"))
    invited = await admin.post("/v1/users", username="bob", scope="main", role="member")
    having("id kind name", having(f"{PROPOSAL} invitation", invited)["assets"][0])
    [request] = await admin.get("/v1/approvals")
    having("approvalId taskId inputRevisionId applicant targetIdentity actionDigest action status", request)
    assert having("decider expiresAt", request)["decider"] is None

    await hub.provider("up", upstream.http())
    having("name inputSchema effect minimumRole approval", (await admin.get("/v1/tools"))[0])
    call = having("taskId evidenceId sha256 result deduplicated", await admin.call("up.echo", {"text": "a"}))
    task = f"/v1/tasks/{call['taskId']}"
    having("taskId tenant scope principal title phase inputRevisionId input revision", await admin.get(task))
    having("phase flowVersion pendingInputs result", await admin.get(f"{task}/result"))
    having("seq type", having("items after replayWindow", await admin.get(f"{task}/events"))["items"][0])
    having("minCursor", having("items cursor hasMore", await admin.get("/v1/notifications"))["replayWindow"])
    queues = await admin.get("/v1/queues")
    for queue in ("awaitingMyApproval", "awaitingMyResponse", "submittedByMe", "ownedByMe", "exceptions"):
        having("count oldestWaitMs overSla slaMs", queues[queue])

    original = await admin.post("/v1/originals", name="notes.md", text="Notes")
    assert (await admin.get(f"/v1/evidence/{original['id']}"))["sha256"] == original["sha256"]
    content = await admin.request("GET", f"/v1/evidence/{original['id']}/content")
    assert (content.text, content.headers["x-content-sha256"]) == ("Notes", original["sha256"])

    imported = having(f"{PROPOSAL} warnings", await send(admin, {"s/SKILL.md": skill("s")}))
    await admin.decide(imported)
    export = f"/v1/assets/{imported['assets'][0]['id']}/harness-export"
    for target in ("claude-code", "codex", "opencode", "pi", "circle", "gemini"):
        exported = having("files warnings provenance", await admin.get(export, target=target))
        having("path base64 sha256", exported["files"][0])
    result = await admin.rpc("tools/call", name="up.echo", arguments={"text": "a"})
    having("hub/idempotencyKey hub/evidenceId hub/taskId", result["_meta"])


@pytest.mark.parametrize(
    "settings", [{"max_arguments_bytes": 1000, "max_result_bytes": 5000, "max_json_depth": 8}]
)
async def test_the_limits_of_a_call_are_settings(hub, upstream):
    def nested(levels):
        return reduce(lambda inner, _: {"a": inner}, range(levels), 1)

    await hub.provider("up", upstream.http())
    await hub.admin.call("up.write", {"value": "v" * 900, "more": nested(6)})
    with refused("BODY_TOO_LARGE", "1,000 bytes"):
        await hub.admin.call("up.write", {"value": "v" * 1000})
    with refused("INVALID_PAYLOAD", "8 levels"):
        await hub.admin.call("up.write", nested(8))
    with refused("RESULT_TOO_LARGE"):
        await hub.admin.call("up.big", {"size": 5000})
    assert len(upstream.effects) == 1


async def test_reading_requests_changes_nothing_and_they_come_oldest_first(hub):
    made = [await hub.admin.post("/v1/users", username=name, idempotencyKey=new_key()) for name in "cab"]
    await hub.admin.decide(made[0], approve=False)
    guest, before = await hub.person("gus", "guest"), await hub.admin.get("/v1/events")
    listed = await guest.get("/v1/approvals")
    assert [each["approvalId"] for each in listed] == [each["approvalId"] for each in made]
    assert [each["decider"] for each in listed] == ["admin", None, None]
    assert await hub.admin.get("/v1/events") == before


async def test_someone_with_no_role_left_has_no_tasks(hub):
    ada = await hub.person("ada")
    await hub.admin.decide(await hub.admin.post("/v1/roles/revoke", username="ada"))
    assert await ada.get("/v1/tasks") == []


async def test_a_generated_password_is_shown_once(hub, tmp_path):
    environment = {"PATH": os.environ["PATH"], "HUB_DATA": str(tmp_path / "new")}
    command = [sys.executable, "-m", "hub", "serve", "--bind", "127.0.0.1:0"]
    greetings = []
    for _ in range(2):
        async with trio.open_nursery() as nursery:
            process = await nursery.start(
                partial(trio.run_process, command, env=environment, stdout=subprocess.PIPE, check=False)
            )
            greetings.append((await process.stdout.receive_some()).decode())
            password = re.search(r"shown only once: (\S+)", greetings[0])[1]
            login = re.search(r"http://\S+", greetings[-1])[0] + "/v1/login"
            assert (await hub.anonymous.post(login, username="admin", password=password))["token"]
            process.kill()
            await process.stdout.aclose()
    assert "shown only once" not in greetings[1]
