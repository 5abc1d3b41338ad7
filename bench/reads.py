"""Everything that can be read from a hub, through each door, and the things that those reads name."""

import base64
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from bench import doors
from bench.servers.echo import Echo
from bench.servers.hub import Hub
from bench.stage import BenchError
from hub.api.routes import all_routes
from hub.client import Client
from hub.client.materials import Materials
from hub.console.pages import all_pages
from store.jsontext import sha256

EXCUSED = {
    "/v1/notifications/stream": "It never ends; the scenario `streams` measures it.",
    "/v1/credentials/logins/{id}": "A login is only ever in memory.",
    "/console/stream": "It never ends.",
    "/console/authorize": "One step of a sign-in; the scenario `writes` times the consent.",
    "/console/connect/{scope}/{name}": "One step of a sign-in; the scenario `writes` times the next.",
    "/console/connect/callback": "It waits for an authorization server.",
    "/console/sso": "It waits for an identity provider.",
    "/console/sso/callback": "It waits for an identity provider.",
}
# The name that stands for `{id}`, by what precedes it.
_SUBJECTS = {
    "approvals": "approval",
    "assets": "skill",
    "bots": "bot",
    "confirmations": "confirmation",
    "evidence": "evidence",
    "materials": "material",
    "providers": "provider",
    "reconcile": "task",
    "tasks": "task",
}
# Routes that need a query, and queries that make a route search hardest.
_QUERIES: Mapping[str, tuple[str, ...]] = {
    "/v1/materials/search": ("?query=gateway",),
    "/v1/assets/{id}/harness-export": ("?target=opencode",),
    "/v1/tasks": ("", "?phase=failed", "?phase=cancelled", "?before=tsk_{longAgo}"),
    "/v1/bots/{id}/runs": ("", "?before={oldestRun}"),
    "/v1/materials": ("", "?cursor={longAgo}", "?task={task}"),
    "/v1/audit": ("", "?action=none"),
    "/console/work": ("", "?phase=failed", "?queue=exceptions"),
    "/console/materials": ("", "?q=gateway"),
}
COMMANDS = (
    *("approvals", "assets", "asset show report", "asset diff report", "asset deliveries report"),
    *("asset compatibility report", "audit --task {task}", "bot list", "bot runs nightly", "confirm"),
    *("credential list", "evidence {evidence}", "hook list", "materials list", "materials search gateway"),
    *(
        "materials show {material}",
        "provider list",
        "runner list",
        "queue",
        "queue exceptions",
        "scope list",
        "scope policy",
    ),
    *("task events {task}", "task result {task}", "task show {task}", "tasks", "token list", "tools"),
    *("user list", "whoami", "worker list"),
)
METHODS: Mapping[str, Mapping[str, Any]] = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {}},
    "ping": {},
    "server/discover": {},
    "tools/list": {},
    "tools/call hub.needs_me": {"name": "hub.needs_me"},
    "tools/call hub.task_status": {"name": "hub.task_status", "arguments": {"taskId": "<task>"}},
    "tools/call hub.task_result": {"name": "hub.task_result", "arguments": {"taskId": "<task>"}},
    "resources/list": {},
    "resources/templates/list": {},
    "resources/read": {"uri": "hub://evidence/<evidence>"},
    "prompts/list": {},
    "prompts/get": {"name": "report"},
    "tasks/get": {"taskId": "<task>"},
    "tasks/update": {"taskId": "<task>", "inputResponses": {}},
    "tasks/cancel": {"taskId": "<task>"},
}
_SKILL = {
    "SKILL.md": b"---\nname: report\ndescription: Reports\n---\nReport.\n",
    "skillpack.json": b'{"triggers": ["schedule", "connector-event"]}',
}


def routes(method: str) -> list[str]:
    return [route.path for route in all_routes() if route.method == method]


def pages(method: str) -> list[str]:
    """Written as routes are."""
    found = (page.path for page in all_pages() if page.method == method)
    return [f"/console{path}".replace("<", "{").replace(">", "}") for path in found]


def paths(listed: Iterable[str]) -> list[str]:
    """Those that are not excused, with the names of `furnish` in their braces."""
    found = []
    for given in listed:
        if (path := given) not in EXCUSED:
            for collection, name in _SUBJECTS.items():
                path = path.replace(f"/{collection}/{{id}}", f"/{collection}/{{{name}}}")
            if "{id}" in path:
                raise BenchError(f"GET {given} is neither timed nor excused in {__file__}.")
            found += [path + query for query in _QUERIES.get(given, ("",))]
    return found


def message(label: str, token: str, names: Mapping[str, str]) -> tuple[dict[str, str], bytes]:
    """The headers and body of one of METHODS."""
    text = json.dumps(METHODS[label])
    for name, value in names.items():
        text = text.replace(f"<{name}>", value)
    return doors.rpc(label.split()[0], json.loads(text), token)


def import_skill(hub: Hub) -> None:
    """The approved skill `report`, which any trigger may start."""
    files = [
        {
            "path": f".claude/skills/report/{name}",
            "base64": base64.b64encode(data).decode(),
            "sha256": sha256(data),
        }
        for name, data in _SKILL.items()
    ]
    hub.approve(hub.api("POST", "/harness/import", {"harness": "claude-code", "files": files})["approvalId"])


def furnish(hub: Hub, echo: Echo) -> dict[str, str]:
    """Add one of each thing that a read can name."""
    import_skill(hub)
    worker = hub.api("POST", "/workers", {"name": "idle"})
    bot = {"name": "nightly", "skill": "report", "trigger": {"event": "webhook"}, "worker": "idle"}
    hub.approve(approval_id := hub.api("POST", "/bots", bot)["approvalId"])
    hub.add_provider("guarded", echo.url, declaration={"tools": {"echo": {"approval": True}}})
    call = {"arguments": {"text": "to be read"}, "idempotencyKey": "to-be-read"}
    delivery = hub.api("POST", "/tools/echo.echo/call", call)
    with suppress(BenchError):  # the refusal leaves a request for confirmation
        hub.api("POST", "/tools/guarded.echo/call", call)
    with Client(hub.server.url, hub.admin_token) as client:
        material = Materials(client).upload("notes.txt", b"The gateway answered.\n")
    return {
        "approval": approval_id,
        "confirmation": hub.api("GET", "/confirmations")[0]["confirmationId"],
        "evidence": delivery["evidenceId"],
        "material": material["id"],
        "name": "echo.echo",
        "queue": "exceptions",
        "seq": str(hub.api("GET", f"/tasks/{delivery['taskId']}/events")["items"][0]["seq"]),
        "task": delivery["taskId"],
        "provider": hub.api("GET", "/providers")[0]["id"],
        "skill": hub.api("GET", "/harness/assets")[0]["id"],
        "workerToken": worker["token"],
        "bot": hub.api("GET", "/bots")[0]["id"],
    }
