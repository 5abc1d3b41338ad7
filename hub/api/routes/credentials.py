from typing import Annotated

from quart import Response

from hub.api.routes import Route
from hub.operations import credentials
from hub.operations.context import Visitor
from hub.operations.replies import Bare
from hub.operations.sessions import NoFields
from store import jsontext
from store.credentials import signing
from store.jsontext import JsonObject


async def signing_keys(
    visitor: Visitor, _: NoFields
) -> Annotated[Response, Bare("application/json", JsonObject)]:
    """A bare key set, which is what verifiers read."""
    keys = jsontext.encode(signing.public_keys(visitor.hub.db, visitor.hub.clock()))
    return Response(keys, headers={"content-type": "application/json", "cache-control": "no-cache"})


ROUTES = [
    Route("GET", "/v1/credentials", credentials.list_credentials),
    Route("POST", "/v1/providers/{id}/credential", credentials.set_credential),
    Route("POST", "/v1/providers/{id}/credential/remove", credentials.remove_credential),
    Route("POST", "/v1/providers/{id}/credential/login", credentials.log_in_to_provider),
    Route("POST", "/v1/credentials/logins", credentials.log_in_to_profile),
    Route("GET", "/v1/credentials/logins/{id}", credentials.show_login),
    Route("POST", "/v1/signing-key/rotate", credentials.rotate_signing_key),
    Route("GET", "/.well-known/jwks.json", signing_keys),
]
