import httpx2
import jsonschema_rs
import pytest

from hub.api.routes import all_routes
from store.jsontext import Raw
from tests import described
from tests.hub.registry.uploads import entries, skill
from tests.hubs import Api, new_key
from tests.sandboxing import needs_sandbox

WHOAMI = {"username": "ann", "tokenKind": "agent", "expiresAt": None, "roles": {"main": "member"}}


async def test_the_openapi_document_has_every_route_with_the_schema_that_it_enforces(hub):
    paths = (await hub.admin.request("GET", "/v1/openapi.json")).json()["paths"]
    described = {(method.upper(), path) for path, methods in paths.items() for method in methods}
    assert described == {(route.method, route.path) for route in all_routes() if route.method != "WEBSOCKET"}

    schema = paths["/v1/tokens"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    for body in (
        {"name": "a", "idempotencyKey": new_key()},
        {},
        {"name": "a", "days": 0},
        {"name": "a", "b": 1},
    ):
        accepted = (await hub.admin.request("POST", "/v1/tokens", body)).is_success
        assert jsonschema_rs.is_valid(schema, body) == accepted


def is_described(schema):
    """Whether a generated client gets a type for it, and not just any object."""
    parts = schema.get("anyOf") or [
        *schema.get("properties", {}).values(),
        *filter(None, [schema.get("items")]),
    ]
    return "$ref" in schema or (bool(parts) and all(map(is_described, parts)))


def test_every_route_describes_its_reply():
    vague = [
        (method, path)
        for path, methods in described.document()["paths"].items()
        for method, operation in methods.items()
        for content in next(iter(operation["responses"].values()))["content"].values()
        if "data" in content.get("schema", {}).get("properties", {}) and not is_described(content["schema"])
    ]
    assert vague == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (WHOAMI | {"shoeSize": 9}, "shoeSize"),
        ({key: value for key, value in WHOAMI.items() if key != "roles"}, "roles"),
        (WHOAMI | {"expiresAt": "soon"}, "expiresAt"),
        (WHOAMI | {"roles": {"main": "king"}}, "king"),
    ],
)
def test_a_reply_that_differs_from_its_description_fails_the_test_that_gets_it(data, cause):
    request = httpx2.Request("GET", "http://hub.test/v1/whoami")
    described.check(httpx2.Response(200, json={"data": WHOAMI}, request=request))
    with pytest.raises(AssertionError, match=cause):
        described.check(httpx2.Response(200, json={"data": data}, request=request))


@pytest.fixture
async def worker(hub):
    """The real worker has a client of its own, whose replies nothing holds to the document."""
    return Api(hub.anonymous.http, (await hub.admin.post("/v1/workers", name="far"))["token"])


async def test_the_steps_of_a_call_are_answered_as_described(hub, worker, upstream):
    await hub.provider("up", upstream.stdio(), declaration={"workers": ["far"]})
    task_id = await hub.admin.submit("up.ask")
    fence = (await worker.post("/v1/leases/claim", waitMs=10_000))["order"]["fence"]
    await worker.post("/v1/leases/intent", fence=fence)

    question = {"message": "Who?", "requestedSchema": {"type": "object"}}
    asked = await worker.post("/v1/leases/ask", fence=fence, requests={"who": question})
    assert await worker.post("/v1/leases/answers", fence=fence, **asked) == {"responses": None}
    await hub.admin.post(f"/v1/tasks/{task_id}/input", response={"name": "Ann"})
    answers = await worker.post("/v1/leases/answers", fence=fence, **asked)
    assert answers == {"responses": [{"action": "accept", "content": {"name": "Ann"}}]}
    assert await worker.post("/v1/leases/report", fence=fence, result=b'{"content": []}') == {}


async def test_the_steps_of_a_trial_are_answered_as_described(hub, worker):
    draft = {"harness": "claude-code", "files": entries({"tried/SKILL.md": skill("tried")})}
    given = Raw(b'{"a": 1, "pad": "%b", "a": 2}' % (b"x" * 70_000))
    trial = await hub.admin.post("/v1/trials", **draft, input=given, worker="far", idempotencyKey=new_key())
    order = (await worker.post("/v1/leases/claim", waitMs=10_000, runs=True))["order"]
    lease = {"fence": order["fence"]}
    brief = await worker.post("/v1/leases/brief", **lease)
    assert (order["taskId"], brief["skill"]["name"]) == (trial["taskId"], "tried")
    assert brief["input"].startswith('{"a":2,"pad":')  # as it was checked
    await worker.post("/v1/leases/start", **lease)
    assert await worker.post("/v1/leases/note", **lease, step={"kind": "loaded"}) == {}
    assert await worker.post("/v1/leases/report", **lease, result=b'{"answer": null, "outputs": []}') == {}


@needs_sandbox
async def test_a_handlers_verdicts_are_answered_as_described(hub):
    source = "def handle(event): return event['subject']['result']"
    for verdict in ({"decision": "pass"}, {"decision": "block", "code": "NO", "facts": {"a": 1}}):
        fields = {"event": "afterResult", "language": "python", "subject": {"result": verdict}}
        assert await hub.admin.post("/v1/hooks/test", source=source, **fields) == verdict


async def test_a_claim_that_repeats_a_key_is_answered_as_a_claim(worker):
    key = new_key()
    for _ in range(2):
        assert (await worker.post("/v1/leases/claim", idempotencyKey=key))["order"] is None
