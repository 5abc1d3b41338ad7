"""Generated JSON-RPC and frontmatter. Whatever comes, the hub answers or names the cause, and never fails itself."""

import json
import os

import httpx2
import pytest
import trio
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hub.harness.items import File
from hub.mcp.control import CONTROLS
from tests.hub.mcp.wire import ASKS, HANDSHAKE, MODERN, OLDEST, TASKS
from tests.hubs import hub_process
from tests.upstreams import Upstream

examples = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "60")),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

TEXT = st.text(st.characters(), max_size=12) | st.sampled_from(
    ["", "\0", "\ud800", "main", "hub://", "a" * 300]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([2**63, -(2**80), 1e308, 0.5]) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def mostly(usual):
    return st.one_of(usual, usual.map(lambda same: same), usual.map(lambda same: same), JSON)


def some_of(names, values=JSON):
    return st.dictionaries(st.sampled_from(names.split()), values, max_size=4)


METHODS = (
    "initialize ping server/discover tools/list resources/list resources/templates/list resources/read "
    "prompts/list prompts/get tasks/get tasks/update tasks/cancel notifications/cancelled"
    + " tools/call"
    * 10
)
ARGUMENTS = (
    "id text title tool input name base64 files scope approve action content idempotencyKey approvalId"
)
PARAMS = (
    "cursor uri taskId requestId requestState inputResponses protocolVersion capabilities clientInfo task"
)
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
MESSAGES = st.fixed_dictionaries(
    {
        "jsonrpc": st.just("2.0"),
        "id": mostly(st.integers()),
        "method": st.sampled_from(METHODS.split()),
        "params": st.builds(
            lambda named, others: named | others,
            st.fixed_dictionaries(
                {
                    "name": mostly(st.sampled_from(["up.echo", "up.mirror", "up.destroy", *CONTROLS])),
                    "arguments": mostly(some_of(ARGUMENTS, mostly(TEXT))),
                    "_meta": mostly(some_of(f"progressToken hub/idempotencyKey traceparent {CAPABILITIES}")),
                }
            ),
            some_of(PARAMS, mostly(TEXT)),
        ),
    }
)

KEYS = "name description tools allowed-tools model mode paths argument-hint metadata permission << ? 1"
VALUES = [
    *(
        "a",
        "a: b",
        "[a, b]",
        "[a",
        "{a: 1}",
        "{1: 2}",
        "{[a]: b}",
        "'",
        '"\\ud800"',
        '"\\0"',
        "|\n  a",
        ">-",
        "- a",
    ),
    *(
        "&a [*a]",
        "*a",
        "!!binary =",
        "!!set {a}",
        "!!int a",
        "!x y",
        "2001-13-45",
        "0x_",
        "1e999",
        ".nan",
        "=",
        "~",
    ),
    *(
        "9" * 5000,
        "[" * 2000,
        "\n  - a\n  - b: c",
        "\n\ta: b",
        "Bash(git:*), Read",
        "../a",
        "true",
        "",
        "1:2:3",
    ),
]
HEADERS = st.dictionaries(
    st.sampled_from(KEYS.split()), st.sampled_from(VALUES) | st.text(max_size=10), max_size=3
).map(lambda fields: {"name": "item", "description": "Does a thing"} | fields)
PLACES = [
    ("claude-code", ".claude/skills/item/SKILL.md"),
    ("claude-code", ".claude/agents/item.md"),
    ("claude-code", ".claude/commands/item.md"),
    ("claude-code", ".claude/rules/item.md"),
    ("opencode", ".opencode/agents/item.md"),
    ("gemini", ".gemini/agents/item.md"),
]


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """Hypothesis cannot drive an async test, so the hub is set up first and then started again."""
    folder = tmp_path_factory.mktemp("generated")

    async def set_up():
        async with hub_process(folder / "data") as hub:
            await hub.provider("up", upstream.http())
        return hub

    with Upstream(folder / "upstream") as upstream:
        hub = trio.run(set_up)
        hub.start()
        headers = {"authorization": f"Bearer {hub.admin.token}"}
        try:
            with httpx2.Client(base_url=hub.url, headers=headers, trust_env=False, timeout=30) as client:
                yield client
        finally:
            hub.stop()


def sound(reply):
    assert reply.status_code < 500
    assert "INTERNAL_ERROR" not in reply.text
    assert "The hub failed" not in reply.text
    return reply


@examples
@given(MESSAGES, st.sampled_from([OLDEST, HANDSHAKE, MODERN]), st.booleans())
def test_no_message_makes_the_hub_fail(http, message, revision, batched):
    params, headers = message["params"], {"mcp-protocol-version": revision, "accept": "application/json"}
    if revision == MODERN and isinstance(params["_meta"], dict):
        usual = {"io.modelcontextprotocol/protocolVersion": MODERN, CAPABILITIES: TASKS | ASKS}
        message = message | {"params": params | {"_meta": usual | params["_meta"]}}
        subject = {"resources": "uri", "tasks": "taskId"}.get(message["method"].partition("/")[0], "name")
        headers |= {"mcp-method": message["method"], "mcp-name": json.dumps(params.get(subject)).strip('" ')}
    body = [message, message] if batched and revision == OLDEST else message
    sound(http.post("/mcp", content=json.dumps(body), headers=headers))


@examples
@given(
    HEADERS,
    st.sampled_from(PLACES),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["codex", "opencode", "gemini"]),
)
def test_no_frontmatter_makes_an_import_or_an_export_fail(http, fields, place, ending, target):
    text = "\n".join(["---", *(f"{key}: {value}" for key, value in fields.items()), "---", "Body $1", ""])
    files = [File(place[1], text.replace("\n", ending).encode()).to_json()]
    reply = sound(http.post("/v1/harness/import", json={"harness": place[0], "files": files}))
    if reply.is_success and (proposal := reply.json()["data"]).get("approvalId"):
        path = f"/v1/approvals/{proposal['approvalId']}"
        view = sound(http.get(path)).json()["data"]
        binding = {key: view[key] for key in ("inputRevisionId", "targetIdentity", "actionDigest")}
        sound(http.post(f"{path}/decision", json={"approve": True, "binding": binding}))
        sound(http.get(f"/v1/assets/{proposal['assets'][0]['id']}/harness-export", params={"target": target}))
