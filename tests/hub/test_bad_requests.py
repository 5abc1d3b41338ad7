import pytest

CALL = "/v1/tools/up.echo/call"


def rows(hub):
    db = hub.services.db
    tables = db.values(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
    )
    return {table: db.value(f"SELECT count(*) FROM {table}") for table in tables}


async def chunks():
    for _ in range(3):
        yield b" " * 30_000


CASES = [
    ("POST", "/v1/tokens", b'{"name": ', 400, "not valid JSON"),
    ("POST", "/v1/tokens", b'{"name": "\xff"}', 400, "not valid JSON"),
    ("POST", "/v1/tokens", b"[]", 400, "must be a JSON object"),
    ("POST", "/v1/tokens", b"", 400, "name: required"),
    ("POST", "/v1/tokens", {"name": 5}, 400, "name: Expected `str`"),
    ("POST", "/v1/tokens", {"name": "a", "days": "5"}, 400, "days: Expected `int`"),
    ("POST", "/v1/tokens", {"name": "a", "days": 10**30}, 400, "days"),
    ("POST", "/v1/tokens", {"name": "a", "nmae": "b"}, 400, "unknown field 'nmae'"),
    ("POST", "/v1/tokens", {"name": "a", "idempotencyKey": "short"}, 400, "idempotencyKey"),
    ("POST", "/v1/tokens", {"name": "a", "scope": "elsewhere"}, 403, "no role in that scope"),
    ("POST", "/v1/tokens", b" " * 70_000, 413, "65,536 bytes"),
    ("POST", CALL, b" " * 17_000_000, 413, "larger than"),
    ("POST", CALL, b"[" * 129 + b"]" * 129, 400, "deeper than 128"),
    ("POST", CALL, b"[" * 1_000_000, 400, "deeper than 128"),
    ("POST", CALL, b'{"arguments": {"n": 1e99999999999999999999}}', 400, "exponent"),
    ("POST", CALL, {"arguments": {}}, 400, "idempotencyKey: required"),
    ("POST", CALL, {"arguments": [], "idempotencyKey": "12345678"}, 400, "arguments"),
    ("POST", CALL, {"idempotencyKey": "12345678"}, 404, "no tool 'up.echo'"),
    ("POST", "/v1/providers", {"name": "a", "profile": "../hub"}, 400, "profile: expected up to 64"),
    ("POST", "/v1/providers", {"name": "a", "profile": "absent"}, 400, "absent"),
    ("POST", "/v1/providers", {"name": "a", "profile": "broken"}, 400, "not valid TOML"),
    ("GET", "/v1/notifications/ws", None, 400, "only a websocket"),
    ("POST", "/v1/nowhere", b" " * 5_000_000, 404, "no such route"),
    ("GET", "/v1/tasks/%00%ff", None, 404, "no such task"),
    ("DELETE", "/v1/tasks", None, 405, "only GET"),
]


async def test_bad_requests_get_the_envelope_with_the_cause_and_store_nothing(hub):
    (hub.folder.profiles / "broken.toml").write_text("url = ")
    before = rows(hub)

    for method, path, body, status, cause in CASES:
        response = await hub.admin.request(method, path, body)
        error = response.json()["error"]
        assert (response.status_code, cause in error["message"]) == (status, True), (path, error)
        assert error.keys() == {"code", "category", "message", "details", "retryable"}
    assert rows(hub) == before


async def test_a_body_may_be_a_file_as_windows_saves_it(hub):
    for path in ("/v1/tokens", "/v1/originals"):
        fields = b'"name": "a"' + b', "text": "b"' * (path == "/v1/originals")
        assert (await hub.admin.request("POST", path, b"\xef\xbb\xbf\r\n{%b}\r\n" % fields)).is_success


async def test_a_websocket_to_another_route_gets_the_envelope(hub):
    upgrade = {"connection": "upgrade", "upgrade": "websocket", "sec-websocket-version": "13"}
    response = await hub.admin.request("GET", "/v1/tasks", headers=upgrade | {"sec-websocket-key": "a2V5"})
    assert (response.status_code, "no websocket" in response.json()["error"]["message"]) == (404, True)


async def test_a_body_of_undeclared_length_is_capped_too(hub):
    assert (await hub.admin.request("POST", "/v1/tokens", content=chunks())).status_code == 413


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", "Basic YTpi"])
async def test_only_health_answers_without_a_token(hub, authorization):
    headers = {"authorization": authorization}
    for method, path in (("GET", "/v1/tools"), ("POST", "/mcp")):
        response = await hub.anonymous.request(method, path, headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (401, "UNAUTHENTICATED")
    assert await hub.anonymous.get("/healthz") == {"status": "ok"}
