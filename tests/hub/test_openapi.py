import httpx2
import jsonschema_rs
import pytest

from hub.api.routes import all_routes
from tests import described
from tests.hubs import Api, new_key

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


async def test_a_claim_that_repeats_a_key_is_answered_as_a_claim(hub):
    worker = Api(hub.anonymous.http, (await hub.admin.post("/v1/workers", name="far"))["token"])
    key = new_key()
    for _ in range(2):
        assert (await worker.post("/v1/leases/claim", idempotencyKey=key))["order"] is None
