import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.mcp import jsonrpc, pages, subscriptions
from hub.mcp.headers import own_origins
from tests.hub.mcp.wire import HANDSHAKE, MODERN, ODD_TOOL, OLDEST, TASKS, RpcError, Wire, both_eras, text_of
from tests.upstreams import tool

VERSION = "io.modelcontextprotocol/protocolVersion"


def outcome(response):
    return response.status_code, response.json().get("error", {}).get("code")


async def test_the_handshake_agrees_on_the_clients_revision_or_offers_the_newest(hub):
    for wanted, agreed in [(OLDEST, OLDEST), ("2025-06-18", "2025-06-18"), ("2024-11-05", HANDSHAKE)]:
        result = await Wire(hub.admin).rpc("initialize", protocolVersion=wanted, capabilities={})
        assert result["protocolVersion"] == agreed
        assert "hub.task_result" in result["instructions"]


async def test_discovery_names_every_revision_and_may_not_be_shared(hub):
    result = await Wire(hub.admin, MODERN).rpc("server/discover")
    assert result["supportedVersions"] == [MODERN, HANDSHAKE, "2025-06-18", OLDEST]
    assert (result["cacheScope"], result["ttlMs"]) == ("private", 0)
    assert result["capabilities"]["extensions"] == TASKS["extensions"]


async def test_only_a_post_with_a_token_from_the_hubs_own_origin_is_served(hub):
    wire = Wire(hub.admin)
    ping, port = wire.request("ping"), hub.url.rpartition(":")[2]
    for method in ("GET", "DELETE"):
        response = await hub.admin.request(method, "/mcp")
        assert (response.status_code, response.headers["allow"]) == (405, "POST")
    assert (await wire.post(ping, authorization=None)).headers["www-authenticate"].startswith("Bearer")
    for origin in (hub.url, f"http://localhost:{port}", f"http://[::1]:{port}"):
        assert (await wire.post(ping, origin=origin)).status_code == 200
    for origin in ("null", "http://localhost", f"https://localhost:{port}", f"http://other.example:{port}"):
        assert (await wire.post(ping, origin=origin)).status_code == 403


def test_a_public_address_has_one_origin():
    assert own_origins("https://Hub.example.com:443/team") == {"https://hub.example.com"}


async def test_the_reply_is_json_unless_only_a_stream_is_accepted(hub):
    wire = Wire(hub.admin)
    for accept, given_type in [
        ("application/json, text/event-stream", "application/json"),
        ("*/*", "application/json"),
        ("text/event-stream", "text/event-stream"),
    ]:
        assert (await wire.post(wire.request("ping"), accept=accept)).headers["content-type"] == given_type
    assert (await wire.post(wire.request("ping"), accept="text/html")).status_code == 406


async def test_malformed_messages_get_the_specifications_errors(hub):
    wire = Wire(hub.admin)
    for body, expected in [
        (b"{", (400, -32700)),
        (b"\xff", (400, -32700)),
        (b"[" * 5000, (400, -32700)),
        (b"5", (400, -32600)),
        (b'{"id":1,"method":"ping"}', (400, -32600)),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', (400, -32600)),
        (b'{"jsonrpc":"2.0","id":true,"method":"ping"}', (400, -32600)),
        (b'{"jsonrpc":"2.0","id":1,"method":"ping","params":[]}', (400, -32600)),
        (b'{"jsonrpc":"2.0","id":1,"method":"nothing"}', (200, -32601)),
        (b'{"jsonrpc":"2.0","id":1,"method":"tools/call"}', (200, -32602)),
    ]:
        assert outcome(await wire.post(body)) == expected, body[:80]
    for body in (
        b'{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":[]}}',
        b'{"jsonrpc":"2.0","id":"unasked","result":{}}',
    ):
        assert (await wire.post(body)).status_code == 202


@both_eras
async def test_no_param_of_the_wrong_type_is_an_internal_error(hub, revision):
    wire = Wire(hub.admin, revision, TASKS)
    sound = {"name": "hub.task_status", "protocolVersion": HANDSHAKE}
    for method, members in {
        "initialize": ["protocolVersion", "capabilities"],
        "tools/call": ["name", "arguments", "requestState", "inputResponses"],
        "resources/list": ["cursor"],
        "resources/read": ["uri"],
        "prompts/get": ["name", "arguments"],
        "tasks/update": ["taskId"],
    }.items():
        for member in members:
            for value in (None, 5, "", "a=", [[]], {"taskId": {}, "elicitation": 1}):
                request = wire.request(method, **sound)
                request["params"][member] = value
                response = await wire.post(request)
                assert response.status_code < 500
                assert outcome(response)[1] != jsonrpc.INTERNAL_ERROR, request


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["2.0", "ping"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("_meta"), inner),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(["id", "method", "params", "result", "error"]), _JSON))
def test_any_object_is_a_well_typed_message_or_an_invalid_request(members):
    try:
        message = jsonrpc.parse({"jsonrpc": "2.0"} | members)
    except jsonrpc.RpcError as error:
        message = error
    match message:
        case jsonrpc.Request():
            assert (type(message.method), type(message.params), type(message.meta)) == (str, dict, dict)
        case jsonrpc.Response():
            assert "method" not in members
        case _:
            assert message.code == jsonrpc.INVALID_REQUEST


async def test_a_modern_request_must_agree_with_its_headers(hub):
    wire = Wire(hub.admin, MODERN)
    call = wire.request("tools/call", name="hub.task_status")
    assert outcome(await wire.post(call, mcp_name="=?base64?aHViLnRhc2tfc3RhdHVz?=")) == (200, None)
    for headers in (
        {"mcp_name": "other"},
        {"mcp_name": "=?base64?!?="},
        {"mcp_method": None},
        {"mcp_protocol_version": None},
        {"mcp_protocol_version": HANDSHAKE},
    ):
        assert outcome(await wire.post(call, **headers)) == (400, -32020)
    assert outcome(await wire.post(call | {"params": {"name": "x"}})) == (400, -32602)
    assert outcome(await wire.post(wire.request("ping"))) == (404, -32601)
    call["params"]["_meta"][VERSION] = "2099-01-01"
    refusal = await wire.post(call, mcp_protocol_version="2099-01-01")
    assert outcome(refusal) == (400, -32022)
    assert MODERN in refusal.json()["error"]["data"]["supported"]


async def test_arguments_that_a_schema_mirrors_must_agree_with_their_headers(hub, upstream):
    routed = tool("routed", {"readOnlyHint": True}, shard="integer")
    routed["inputSchema"]["properties"]["shard"]["x-mcp-header"] = "Shard"
    upstream.set_tools([routed])
    await hub.provider("up", upstream.stdio())
    wire = Wire(hub.admin, MODERN)
    call = wire.request("tools/call", name="up.routed", arguments={"shard": 42})
    for header in (None, "41", "x"):
        assert outcome(await wire.post(call, mcp_param_shard=header)) == (400, -32020)
    assert outcome(await wire.post(call, mcp_param_shard="42.0")) == (200, None)
    assert upstream.count("tools/call") == 1


async def test_only_the_oldest_revision_has_batches(agent):
    wire = Wire(agent, OLDEST)
    echo, ping = wire.request("tools/call", name="up.echo", arguments={"text": "hi"}), wire.request("ping")
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    first, second, third = (await wire.post([echo, notice, 7, ping])).json()
    assert (first["id"], text_of(first["result"])) == (echo["id"], "hi")
    assert (second["error"]["code"], third["id"]) == (-32600, ping["id"])
    assert (await wire.post([notice])).status_code == 202
    for batch, revision in [([], OLDEST), ([ping] * 33, OLDEST), ([ping], HANDSHAKE)]:
        assert outcome(await wire.post(batch, mcp_protocol_version=revision)) == (400, -32600)


@both_eras
async def test_a_list_comes_in_pages_whose_cursors_serve_only_their_owner(hub, agent, revision, monkeypatch):
    whole = await Wire(hub.admin, revision).names("tools")
    monkeypatch.setattr(pages, "PAGE_SIZE", 5)
    wire, names, cursors = Wire(agent, revision), [], [None]
    while (page := await wire.rpc("tools/list", cursor=cursors[-1])).get("nextCursor"):
        names, cursors = names + [each["name"] for each in page["tools"]], [*cursors, page["nextCursor"]]
    whole.remove("hub.decide_approval")
    assert len(cursors) > 3
    assert names + [each["name"] for each in page["tools"]] == whole
    for other, method in [(Wire(await hub.person("bea"), revision), "tools/list"), (wire, "prompts/list")]:
        with pytest.raises(RpcError, match="not given to you"):
            await other.rpc(method, cursor=cursors[1])


async def test_a_listener_hears_of_changes_that_it_can_see_until_its_token_ends(hub, upstream):
    bea = await hub.person("bea")
    wire = Wire(bea, MODERN)
    listen = wire.request(
        "subscriptions/listen", notifications={"toolsListChanged": True, "resourceSubscriptions": ["x"]}
    )
    async with wire.stream(listen) as messages:
        assert (await anext(messages))["params"]["notifications"] == {"toolsListChanged": True}
        await hub.provider("secret", upstream.stdio(), declaration={"readers": ["admin"]})
        await hub.provider("up", upstream.stdio())
        assert (await anext(messages))["method"] == "notifications/tools/list_changed"
        await bea.post("/v1/logout")
        [last] = [message async for message in messages]
    assert last["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"] == listen["id"]


async def test_one_persons_listeners_are_bounded_and_a_closed_one_frees_its_place(hub, monkeypatch):
    monkeypatch.setattr(subscriptions, "MAX_LISTENERS", 1)
    wire = Wire(hub.admin, MODERN)

    async def listen(task_status):
        async with wire.stream(wire.request("subscriptions/listen", notifications={})) as messages:
            async for message in messages:
                task_status.started(message)

    async with trio.open_nursery() as nursery:
        assert "error" not in await nursery.start(listen)
        assert (await nursery.start(listen))["error"]["message"].startswith("NOTIFICATION_STREAM_LIMIT")
        nursery.cancel_scope.cancel()
    with trio.fail_after(30):
        async with trio.open_nursery() as nursery:
            while "error" in await nursery.start(listen):
                await trio.lowlevel.checkpoint()
            nursery.cancel_scope.cancel()


@both_eras
async def test_an_odd_tool_is_listed_as_received_but_to_clients_that_would_drop_it(hub, upstream, revision):
    upstream.set_tools([ODD_TOOL])
    await hub.provider("up", upstream.http())
    wire = Wire(await hub.admin.agent(), revision)

    async def listed(agent):
        return (await wire.post(wire.request("tools/list"), user_agent=agent)).json()["result"]["tools"][-1]

    assert await listed("curl/8") == ODD_TOOL | {"name": "up.shaped"}
    schema = {"type": "object", "properties": {"any": {}, "never": {"not": {}}}}
    assert await listed("opencode/1.19.5") == {"name": "up.shaped", "inputSchema": schema}
