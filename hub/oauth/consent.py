"""A person's answer to an OAuth client that asks to act for them."""

from urllib.parse import urlsplit

from attrs import frozen

from actors.credentials.oauth_http import Remote
from hub.oauth import protocol
from hub.oauth.protocol import Parameters
from hub.operations.context import Context
from hub.services import Hub
from store.errors import Code, HubError
from store.identity.roles import Action
from store.oauth import clients
from store.oauth.clients import Client, Description


@frozen
class Question:
    client: str
    vouched_by: str | None  # the host of its metadata document, without which the name is its own claim
    destination: str
    on_loopback: bool
    scopes: list[str]


async def question(context: Context, asked: Parameters) -> Question:
    hub, caller = context.hub, context.caller
    scopes = sorted(scope.name for scope in caller.scopes(None, Action.MANAGE_OWN))
    client = await _client(hub, asked)
    destination = protocol.check_authorization(hub.db, hub.url, client, asked, caller)
    return Question(
        client.name, urlsplit(client.id).hostname, destination, clients.is_on_loopback(destination), scopes
    )


async def answer(context: Context, asked: Parameters, scope_name: str | None) -> str:
    """Allow the client in that scope, or with none decline. Gives the address that tells the client."""
    hub = context.hub
    client = await _client(hub, asked)
    return await hub.writer.submit(
        protocol.decide, hub.url, client, asked, context.caller.token_id, scope_name
    )


async def _client(hub: Hub, asked: Parameters) -> Client:
    client_id = asked.get("client_id", [""])[0]
    if client_id.startswith("https://"):
        return await _from_document(client_id, hub.settings.oauth_client_hosts.lower().split())
    if (client := clients.find(hub.db, client_id)) is None:
        message = "The hub does not know this client. Clear its sign-in to the hub, and connect again."
        raise HubError(Code.INVALID_PAYLOAD, message, oauthError="invalid_client")
    return client


async def _from_document(address: str, hosts: list[str]) -> Client:
    host, _, path = address.removeprefix("https://").partition("/")
    if host.lower() not in hosts:
        message = "This client is described on a host that the operator has not listed in oauth_client_hosts."
        raise HubError(Code.FORBIDDEN_ACTION, message, oauthError="invalid_client")
    if not path or "#" in path or {".", ".."} & set(path.split("/")):
        raise HubError(
            Code.INVALID_PAYLOAD, "The client's id needs a plain path.", oauthError="invalid_client"
        )
    remote = Remote(f"The client's host, {host},")
    description = await remote.get(Description, address)
    if description.client_id != address:
        raise remote.failure("gave the description of another client")
    if not description.client_name:
        raise remote.failure("gave a description without a client_name")
    return clients.described(address, description)
