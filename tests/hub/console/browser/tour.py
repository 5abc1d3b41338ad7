"""Records of every kind with one text in each field that a user or a tool can fill, and the pages that show them."""

import base64
from urllib.parse import quote

import pytest

from hub.client import HubError
from hub.client.materials import Materials
from hub.client.providers import Providers
from hub.client.registry import Registry
from hub.client.sessions import Tokens
from hub.client.tasks import Tasks
from hub.client.tools import Tools
from store import jsontext
from tests.upstreams import TOOLS, Upstream, wait_until

LISTS = [
    "work", "work?queue=exceptions", "approvals", "approvals?status=approved", "skills", "skills?kind=hook",
    "skills?kind=bot", "tools", "connect", "materials", "resources", "resources/providers", "resources/workers",
    "resources/operations", "settings", "settings/scopes", "settings/policy", "settings/tokens",
    "settings/credentials", "settings/audit", "settings/account", "invitation", "nowhere",
]  # fmt: skip


def refusal(call, *arguments):
    with pytest.raises(HubError) as caught:
        call(*arguments)
    return caught.value.details


def pages_with(text, demo, upstream: Upstream):
    """The addresses, under /console, of pages that must show `text` to the administrator."""
    return [
        *_of_provider(text, demo, upstream),
        *_of_tasks(text, demo.admin),
        *_of_skill(text, demo),
        *_of_materials(text, demo.admin),
    ]


def _of_provider(text, demo, upstream):
    fields = {text: {"type": "string", "description": text, "default": text}, "pick": {"enum": [text]}}
    odd = TOOLS[1] | {"description": text, "inputSchema": {"type": "object", "properties": fields}}
    (upstream.folder / "tools.json").write_bytes(jsontext.encode([odd]))
    demo.profiles.write("odd", upstream.http())
    proposal = Providers(demo.admin).add("odd", "odd", credential="a-long-secret")
    demo.approve(proposal, reason=text)
    Tokens(demo.admin).create(text)
    return [
        f"approvals/{proposal['approvalId']}",
        f"resources/providers/{proposal['assets'][0]['id']}",
        "tools",
        "tools/odd.mirror",
        "settings/tokens",
    ]


def _of_tasks(text, admin):
    tasks, call = Tasks(admin), Tools(admin).call
    done = tasks.result(tasks.submit(text, "up.echo", {"text": text})["taskId"], wait_ms=20_000)
    asking = tasks.submit("Ask for a name", "up.ask", {"message": text})["taskId"]
    wait_until(lambda: tasks.show(asking)["pendingInputs"])
    settled = refusal(call, "up.fail", {"how": "garbage"})["taskId"]
    admin.post("/v1/tasks/{}/reconcile", settled, happened=False, statement=text)
    return [
        "work",
        "work?queue=awaitingMyResponse",
        *(f"tasks/{task_id}" for task_id in (done["taskId"], asking, settled)),
        f"evidence/{done['evidenceId']}",
        f"confirmations/{refusal(call, 'up.destroy', {'value': text})['confirmationId']}",
    ]


def _of_skill(text, demo):
    header = f"---\nname: odd\ndescription: {jsontext.encode(text).decode()}\n---\n{text}\n".encode()
    file = {"path": ".claude/skills/odd/SKILL.md", "base64": base64.b64encode(header).decode()}
    proposal = Registry(demo.member).import_files("claude-code", [file | {"sha256": jsontext.sha256(header)}])
    asset = f"assets/{proposal['assets'][0]['id']}"
    return [f"approvals/{proposal['approvalId']}", "skills", asset, f"{asset}?path=SKILL.md"]


def _of_materials(text, admin):
    materials = Materials(admin)
    original = materials.upload(f"{text}.html", text.encode())
    materials.claim(text, "person", [original["id"]])
    return ["materials", f"materials?q={quote(text)}", f"materials/{original['id']}", "settings/audit"]
